// The manual's ./app: a program that knows nothing of gpuprobe. Its last launch lacks the opt-in
// that 96 KiB of shared memory needs, and older cards do not have that much at all.
#include <cstdio>

__global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

namespace demo {

template <class T>
__global__ void __launch_bounds__(256) scale(T* x, T factor, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= factor;
}

}  // namespace demo

__global__ void reduce(const float* x, float* total, int staged) {
  extern __shared__ float stage[];
  for (int i = threadIdx.x; i < staged; i += blockDim.x) stage[i] = x[blockIdx.x * staged + i];
  __syncthreads();
  float sum = 0;
  for (int i = threadIdx.x; i < staged; i += blockDim.x) sum += stage[staged - 1 - i];
  atomicAdd(total, sum);
}

int main() {
  constexpr int kBlocks = 528;
  constexpr int kStaged = 24 * 1024;
  constexpr int n = kBlocks * kStaged;
  float* x = nullptr;
  cudaError_t error = cudaMalloc(&x, (2 * n + 1) * sizeof *x);
  if (error == cudaSuccess) {
    float* y = x + n;
    cudaMemset(x, 0, (2 * n + 1) * sizeof *x);
    saxpy<<<n / 256, 256>>>(2, x, y, n);
    demo::scale<<<n / 256, 256>>>(y, 0.5f, n);
    reduce<<<kBlocks, 256, kStaged * sizeof *x>>>(y, y + n, kStaged);
    error = cudaGetLastError();
  }
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  std::printf("%s\n", cudaGetErrorString(error));
  return error != cudaSuccess;
}
