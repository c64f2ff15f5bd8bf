#pragma once

#include <gpuprobe/types/kernel.hpp>

#include "core/kernel/byte_source.hpp"

// The attribute records in a cubin's .nv.info and .nv.compat sections.
namespace gpuprobe {

// What the module-wide .nv.info says of one function.
struct FunctionInfo {
  std::optional<Registers> registers;
  // With its callees' frames.
  std::optional<Bytes> stack;
  bool unbounded_stack = false;
};

// `functions` is indexed by symbol.
Result<> read_module_info(std::string_view section, std::span<FunctionInfo> functions);

// Reads a kernel's own .nv.info.NAME.
Result<> read_kernel_info(std::string_view section, Kernel& kernel);

// Where one of a kernel's parameters lies in the buffer that holds them all.
struct ParameterPlace {
  Bytes offset = 0;
  Bytes size = 0;
};

// From the same section, in the order that the kernel declares them.
Result<std::vector<ParameterPlace>> read_parameter_places(std::string_view section);

// Whether .nv.compat marks a target such as sm_90a.
Result<bool> is_architecture_specific(std::string_view section);

}  // namespace gpuprobe
