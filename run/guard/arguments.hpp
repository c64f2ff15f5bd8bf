#pragma once

#include <cuda.h>

#include <gpuprobe/types/kernel.hpp>
#include <span>

namespace gpuprobe {

// Where a parameter lies in a kernel's buffer of arguments.
struct ParameterSlot {
  std::size_t offset = 0;
  std::size_t size = 0;
};
using ParameterLayout = std::span<const ParameterSlot>;

// Calls the driver. Empty before CUDA 12.4.
std::vector<ParameterSlot> read_parameter_layout(CUfunction function);

// A launch's arguments, in either of the two forms that the driver takes.
struct Arguments {
  // One pointer for each parameter. This form can be read without a layout.
  void** each = nullptr;
  // Keys and values, among them one buffer that holds all of the parameters.
  void** extra = nullptr;

  // The value of a parameter that is known to be a pointer.
  std::optional<std::uint64_t> address(ParameterLayout layout, Count parameter) const;

  // The pointer, if it is neither null nor aligned as the kernel needs.
  std::optional<std::uint64_t> misaligned(ParameterLayout layout, const PointerNeed& need) const;

  // A parameter that is null: one that the code is known to follow, else any of a pointer's size.
  std::optional<Count> find_null(ParameterLayout layout, const Kernel& kernel) const;
};

}  // namespace gpuprobe
