// Events. Every timed launch takes STAND_IN_MILLISECONDS.
#pragma GCC visibility push(default)
#include <cuda.h>
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent, CUevent);
#pragma GCC visibility pop

#include <cstdlib>

CUresult cuEventCreate(CUevent*, unsigned) { return CUDA_SUCCESS; }
CUresult cuEventRecord(CUevent, CUstream) { return CUDA_SUCCESS; }
CUresult cuEventDestroy(CUevent) { return CUDA_SUCCESS; }
CUresult cuEventElapsedTime(float* milliseconds, CUevent, CUevent) {
  const char* taken = std::getenv("STAND_IN_MILLISECONDS");
  *milliseconds = taken != nullptr ? std::strtof(taken, nullptr) : 0;
  return CUDA_SUCCESS;
}
