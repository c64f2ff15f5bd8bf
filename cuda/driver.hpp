#pragma once

#include <cuda.h>

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/basic.hpp>
#include <string_view>

namespace gpuprobe {

// The address of a driver function, or null when the driver is missing or too old to have it.
// libcuda.so.1 is loaded on first use and stays.
void* driver_symbol(const char* name);

// Takes the place of a function that the driver lacks.
template <class... Arguments>
CUresult not_in_driver(Arguments...) {
  return CUDA_ERROR_NOT_SUPPORTED;
}

template <class... Arguments>
auto driver_function(CUresult (*)(Arguments...), const char* name) {
  void* symbol = driver_symbol(name);
  return symbol != nullptr ? reinterpret_cast<CUresult (*)(Arguments...)>(symbol)
                           : not_in_driver<Arguments...>;
}

// GPUPROBE_CU(cuMemAlloc)(&pointer, size) calls the driver without linking to it. The name is
// expanded first, since cuda.h maps many to versioned ones.
#define GPUPROBE_CU(function) GPUPROBE_CU_EXPANDED(function)
#define GPUPROBE_CU_EXPANDED(function)                                                       \
  ([] {                                                                                      \
    static const auto found =                                                                \
        ::gpuprobe::driver_function(static_cast<decltype(&::function)>(nullptr), #function); \
    return found;                                                                            \
  }())

// A grid, block or cluster as the driver takes it.
inline std::array<unsigned, 3> unsigned_sides(const Dim3& d) {
  return {unsigned(d.x), unsigned(d.y), unsigned(d.z)};
}

// Loads the driver and calls cuInit, which makes no context. The error says what the user can do.
Result<> start_driver();

// Success, or "WHAT: CUDA_ERROR_NAME".
Result<> cuda_result(CUresult result, std::string_view what);

}  // namespace gpuprobe
