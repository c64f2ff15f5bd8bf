#pragma once

#include <cuda.h>

#include <gpuprobe/types/kernel.hpp>
#include <span>

#include "core/kernel/cubin_info.hpp"

namespace gpuprobe {

using ParameterLayout = std::span<const ParameterPlace>;

// Calls the driver. Empty before CUDA 12.4.
std::vector<ParameterPlace> read_parameter_layout(CUfunction function);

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
