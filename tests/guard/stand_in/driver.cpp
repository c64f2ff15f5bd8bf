// Limits and events. Every timed launch takes STAND_IN_MILLISECONDS.
#pragma GCC visibility push(default)
#include <cuda.h>
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent, CUevent);
#pragma GCC visibility pop

#include <cstdlib>

namespace {
std::size_t stack_limit = 1024;
}

CUresult cuCtxGetLimit(std::size_t* value, CUlimit) {
  *value = stack_limit;
  return CUDA_SUCCESS;
}
CUresult cuCtxSetLimit(CUlimit, std::size_t value) {
  stack_limit = value;
  return CUDA_SUCCESS;
}
CUresult cuEventCreate(CUevent*, unsigned) { return CUDA_SUCCESS; }
CUresult cuEventRecord(CUevent, CUstream) { return CUDA_SUCCESS; }
CUresult cuEventDestroy(CUevent) { return CUDA_SUCCESS; }
CUresult cuEventElapsedTime(float* milliseconds, CUevent, CUevent) {
  const char* taken = std::getenv("STAND_IN_MILLISECONDS");
  *milliseconds = taken != nullptr ? std::strtof(taken, nullptr) : 0;
  return CUDA_SUCCESS;
}
