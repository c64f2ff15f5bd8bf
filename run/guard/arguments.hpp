#pragma once

#include <cuda.h>

#include <gpuprobe/types/kernel.hpp>

namespace gpuprobe {

// A launch's arguments, in either of the two forms that the driver takes.
struct Arguments {
  // One pointer for each parameter.
  void** each = nullptr;
  // Keys and values, among them one buffer that holds all of the parameters.
  void** extra = nullptr;

  // The value of a parameter that is known to be a pointer.
  std::optional<std::uint64_t> address(CUfunction function, Count parameter) const;

  // The pointer, if it is neither null nor aligned as the kernel needs.
  std::optional<std::uint64_t> misaligned(CUfunction function, const PointerNeed& need) const;

  // A parameter that is null: one that the code is known to follow, else any of a pointer's size.
  std::optional<Count> find_null(CUfunction function, const Kernel& kernel) const;
};

}  // namespace gpuprobe
