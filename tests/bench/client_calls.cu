// The client's calls beside NVIDIA's, with a different size on every call. Needs a GPU.
#include <cuda_occupancy.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <gpuprobe/gpuprobe.hpp>
#include <random>

__global__ void saxpy(float a, const float* x, float* y, long n) {
  const long i = blockIdx.x * long{blockDim.x} + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

namespace {

using Clock = std::chrono::steady_clock;
std::vector<long> sizes(1 << 16);

template <class T>
void keep(T&& value) {
  asm volatile("" : : "r"(&value) : "memory");
}

// The median of 15 passes over the sizes.
template <class Call>
void measure(const char* name, Call call) {
  std::vector<double> passes;
  for (int pass = 0; pass < 15; ++pass) {
    const auto start = Clock::now();
    for (const long n : sizes) keep(call(n));
    passes.push_back(std::chrono::duration<double, std::nano>(Clock::now() - start).count() /
                     sizes.size());
  }
  std::sort(passes.begin(), passes.end());
  std::printf("%9.1f ns  %s\n", passes[passes.size() / 2], name);
}

}  // namespace

int main() {
  std::mt19937_64 random(1);
  for (long& n : sizes) n = 1 + random() % (2L << (random() % 32));
  cudaFuncAttributes attributes;
  cudaDeviceProp properties;
  if (cudaFuncGetAttributes(&attributes, saxpy) || cudaGetDeviceProperties(&properties, 0))
    return 1;

  const auto start = Clock::now();
  const auto kernel = gpuprobe::bind(saxpy);
  if (!kernel) return 1;
  std::printf("%9.2f ms  the first bind, from %s\n",
              std::chrono::duration<double, std::milli>(Clock::now() - start).count(),
              kernel->store().c_str());

  cudaOccDeviceProp device(properties);
  cudaOccFuncAttributes function(attributes);
  cudaOccFuncAttributes opted_in = function;
  opted_in.maxDynamicSharedSizeBytes = 160 * 1024;
  cudaOccDeviceState state;
  const auto per_thread = [](int block) { return size_t{16} * block; };
  int grid = 0;
  int block = 0;
  // Otherwise the compiler would see that the peer's inputs never change.
  keep(device);
  keep(function);
  keep(opted_in);

  measure("bound configure", [&](long n) { return kernel->configure({.elements = n}); });
  measure("bound configure, 2D", [&](long n) {
    return kernel->configure({.elements = {n & 0xffff | 1, n >> 16 | 1}});
  });
  measure("bound configure, max_block",
          [&](long n) { return kernel->configure({.elements = n, .max_block = 256}); });
  measure("bound configure, grid-stride",
          [&](long n) { return kernel->configure({.elements = n, .grid_stride = true}); });
  measure("  cuda_occupancy.h", [&](long n) {
    cudaOccMaxPotentialOccupancyBlockSize(&grid, &block, &device, &function, &state, size_t{0});
    return (n + block - 1) / block;
  });
  measure("bound configure, shared per thread",
          [&](long n) { return kernel->configure({.elements = n, .shared_per_thread = 16}); });
  measure("  cuda_occupancy.h, variable shared", [&](long n) {
    cudaOccMaxPotentialOccupancyBlockSizeVariableSMem(&grid, &block, &device, &function, &state,
                                                      per_thread);
    return (n + block - 1) / block;
  });
  // This much shared memory lowers the occupancy of every block.
  const auto crowded = [&](long n) {
    return kernel->configure({.elements = n, .shared_per_thread = 160});
  };
  measure("bound configure, shared that lowers occupancy", crowded);
  measure("  cuda_occupancy.h, the same", [&](long n) {
    cudaOccMaxPotentialOccupancyBlockSizeVariableSMem(&grid, &block, &device, &opted_in, &state,
                                                      [](int size) { return size_t{160} * size; });
    return (n + block - 1) / block;
  });
  if (!kernel->reserve_shared(160 * 1024)) return 1;
  measure("reserved configure, shared per thread",
          [&](long n) { return kernel->configure({.elements = n, .shared_per_thread = 16}); });
  measure("reserved configure, shared that lowers occupancy", crowded);
  measure("reserved configure, a new demand on every call", [&](long n) {
    return kernel->configure({.elements = n, .shared_per_block = 60000 + n % 65536});
  });
  measure("configure by pointer",
          [&](long n) { return gpuprobe::configure(saxpy, {.elements = n}); });
  measure("  cudaOccupancyMaxPotentialBlockSize", [&](long n) {
    cudaOccupancyMaxPotentialBlockSize(&grid, &block, saxpy);
    return (n + block - 1) / block;
  });
  measure("configure by pointer, shared per thread", [&](long n) {
    return gpuprobe::configure(saxpy, {.elements = n, .shared_per_thread = 16});
  });
  measure("  cudaOccupancyMaxPotentialBlockSizeVariableSMem", [&](long n) {
    cudaOccupancyMaxPotentialBlockSizeVariableSMem(&grid, &block, saxpy, per_thread);
    return (n + block - 1) / block;
  });
  measure("bound check",
          [&](long n) { return kernel->check({.grid = n % 9999 + 1, .block = n % 1024 + 1}); });
  measure("  cudaOccupancyMaxActiveBlocksPerMultiprocessor", [&](long n) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(&grid, saxpy, n % 1024 + 1, 0);
  });
}
