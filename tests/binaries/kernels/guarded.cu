// A kernel that is empty before compute capability 8.0, and one that is empty everywhere.
extern "C" __global__ void guarded(float* p) {
#if __CUDA_ARCH__ >= 800
  p[threadIdx.x] = 1;
#endif
}

extern "C" __global__ void idle() {}
