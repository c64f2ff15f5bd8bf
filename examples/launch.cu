// Asks gpuprobe before each launch, instead of hard-coding values that suit one card.
#include <cstdio>
#include <gpuprobe/gpuprobe.hpp>
#include <vector>

__global__ void saxpy(float a, const float* x, float* y, size_t n) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

// Stages 24 values for each thread, so 1,024 threads need 96 KiB of shared memory.
constexpr int kStaged = 24;
__global__ void staged_sum(const float* x, float* total, size_t n) {
  extern __shared__ float stage[];
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < kStaged; ++k)
    stage[k * blockDim.x + threadIdx.x] = i < n ? x[i] / kStaged : 0;
  for (int k = 0; k < kStaged; ++k) sum += stage[k * blockDim.x + threadIdx.x];
  atomicAdd(total, sum);
}

int fail(const std::string& reason) {
  std::fprintf(stderr, "%s\n", reason.c_str());
  return 1;
}

int main() {
  constexpr size_t n = 1000000;
  std::vector<float> host(n, 1.0f);
  float* x = nullptr;
  if (const cudaError_t error = cudaMalloc(&x, (2 * n + 1) * sizeof(float))) {
    return fail(cudaGetErrorString(error));
  }
  float* y = x + n;
  float* total = y + n;
  cudaMemcpy(x, host.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemset(y, 0, (n + 1) * sizeof(float));

  const auto launch = gpuprobe::configure(saxpy, {.elements = n});
  if (!launch) return fail(launch.error().message);
  saxpy<<<launch->grid, launch->block, launch->shared>>>(2, x, y, n);
  std::printf("saxpy: %u blocks of %u threads (%s)\n", launch->grid.x, launch->block.x,
              gpuprobe::name_of(launch->basis));

  // Bind once for a hot loop.
  const auto kernel = gpuprobe::bind(staged_sum);
  if (!kernel) return fail(kernel.error().message);
  const auto verdict = kernel->check({.grid = 977, .block = 1024, .shared = 98304});
  if (!verdict) std::printf("the hard-coded launch would fail:\n%s", verdict.text().c_str());

  const auto safe =
      kernel->configure({.elements = n, .shared_per_thread = kStaged * sizeof(float)});
  if (!safe) return fail(safe.error().message);
  staged_sum<<<safe->grid, safe->block, safe->shared>>>(y, total, n);
  if (const cudaError_t error = cudaGetLastError()) return fail(cudaGetErrorString(error));
  float sum = 0;
  cudaMemcpy(&sum, total, sizeof sum, cudaMemcpyDeviceToHost);
  std::printf("staged_sum: %u blocks of %u threads, %zu shared bytes; the sum is %.0f\n",
              safe->grid.x, safe->block.x, safe->shared, sum);
  std::printf("on %s; stored values from %s\n", kernel->gpu().name.c_str(),
              kernel->store().c_str());
  return sum > 1.9e6f && sum < 2.1e6f ? 0 : fail("the sum is wrong");
}
