// Calls a library that has cuBLAS's name and functions, through an RPATH.
#include <cuda_runtime_api.h>

#include <cstdio>
#include <string>

#include "tests/dry/programs/real_blas.hpp"

int main(int, char** words) {
  const std::string call = words[1];
  void* handle = nullptr;
  void* vector = nullptr;
  if (cublasCreate_v2(&handle) != 0 || handle == nullptr ||
      cudaMalloc(&vector, 4096) != cudaSuccess)
    return 1;
  auto* x = static_cast<float*>(vector);
  const float two = 2;
  float result = -1;
  int status = cublasSscal_v2(handle, 1024, &two, x, 1);
  if (call == "dot") status = cublasSdot_v2(handle, 1024, x, 1, x, 1, &result);
  if (call == "read") status = cudaMemcpy(&result, x, sizeof result, cudaMemcpyDeviceToHost);
  if (call == "future") status = cublasOfTheFuture(handle, &result);
  std::printf("%d %g\n", status, result);
}
