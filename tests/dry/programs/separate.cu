// Separately compiled, with a managed variable and a kernel that has no body before sm_80.
#include <cstdio>

__managed__ int total = 5;

__global__ void add() {
#if __CUDA_ARCH__ >= 800
  atomicAdd(&total, 1);
#endif
}

int main() {
  std::printf("%d\n", total);
  add<<<1, 32>>>();
  return cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess;
}
