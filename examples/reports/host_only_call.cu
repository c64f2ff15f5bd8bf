// After reports of Eigen faulting in Debug builds only: a __host__ __device__ template calls a
// functor that is host-only. nvcc warns (20011, 20014) and goes on. With -G the call goes to
// address 0; with -O3 the kernel's body is dropped, and it only seems to work.
#include <cstdio>

struct Halve {
  float operator()(float x) const { return x / 2; }
};

template <class Functor>
__host__ __device__ float evaluate(Functor functor, float x) {
  return functor(x);
}

__global__ void transform(float* values) { values[0] = evaluate(Halve{}, values[1]); }

int main() {
  float* values = nullptr;
  cudaMalloc(&values, 2 * sizeof *values);
  transform<<<1, 1>>>(values);
  const cudaError_t result = cudaDeviceSynchronize();
  std::printf("%s\n", cudaGetErrorString(result));
  return result != cudaSuccess;
}
