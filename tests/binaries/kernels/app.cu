// A program with one kernel for each thing that a binary can show.
#ifndef SCALE
#define SCALE 2.0f
#endif

namespace demo {
template <class T>
__global__ void scale(T* p) {
  p[threadIdx.x] *= SCALE;
}
template __global__ void scale<float>(float*);
template __global__ void scale<double>(double*);
}  // namespace demo

extern "C" __global__ void __launch_bounds__(128) bounded(float* p) { p[threadIdx.x] = 1; }

extern "C" __global__ void tiled(float* p) {
  __shared__ float tile[260];
  tile[threadIdx.x] = p[threadIdx.x];
  __syncthreads();
  p[threadIdx.x] = tile[259 - threadIdx.x];
}

extern "C" __global__ void deep_stack(float* p, int n) {
  float scratch[8192];
  for (int i = 0; i < n; ++i) scratch[i] = p[i];
  p[0] = scratch[int(p[1])];
}

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
extern "C" __global__ void recursive(int* p) { p[0] = fibonacci(p[1]); }

// other.cu has a kernel of the same name.
static __global__ void twin(float* p) { p[threadIdx.x] = 1; }

int main() {
  twin<<<1, 1>>>(nullptr);
  tiled<<<1, 1>>>(nullptr);
}
