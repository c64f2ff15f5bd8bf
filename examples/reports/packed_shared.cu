// After AccelerateHS/accelerate#529: the arrays of a tuple's fields, laid end to end in dynamic
// shared memory. Three bools put the int64 array at offset 3, and the kernel faults with
// "misaligned address". `gpuprobe layout bool:3 int64:3` gives the offset that works: pass it as
// the argument.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

constexpr int kCount = 3;

__global__ void scan_pairs(std::int64_t* out, int values_offset) {
  extern __shared__ __align__(16) char memory[];
  auto* flags = reinterpret_cast<bool*>(memory);
  auto* values = reinterpret_cast<std::int64_t*>(memory + values_offset);
  flags[threadIdx.x] = threadIdx.x % 2 == 0;
  values[threadIdx.x] = threadIdx.x;
  __syncthreads();
  const unsigned next = (threadIdx.x + 1) % kCount;
  out[threadIdx.x] = flags[next] ? values[next] : 0;
}

int main(int argc, char** argv) {
  const int offset = argc > 1 ? std::atoi(argv[1]) : kCount * sizeof(bool);
  std::int64_t* out = nullptr;
  cudaMalloc(&out, kCount * sizeof *out);
  scan_pairs<<<1, kCount, offset + kCount * sizeof *out>>>(out, offset);
  const cudaError_t result = cudaDeviceSynchronize();
  std::printf("%s\n", cudaGetErrorString(result));
  return result != cudaSuccess;
}
