#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <atomic>
#include <gpuprobe/types/kernel.hpp>

// As with the real driver, a CUkernel is no valid CUfunction, and an attribute that was set on the
// function hides the kernel's for good.
struct CUfunc_st {
  gpuprobe::Kernel kernel;
  CUmodule module = nullptr;
  std::array<std::atomic<int>, CU_FUNC_ATTRIBUTE_MAX> attributes;
  std::array<std::atomic<bool>, CU_FUNC_ATTRIBUTE_MAX> hides_kernel;
};
struct CUkern_st : CUfunc_st {
  CUfunction function = nullptr;
};

// A number from STAND_IN_SETTINGS, or from the recording.
long stand_in_number(const char* name);
