// What the manual's C++ snippets take as given.
#include <cuda.h>

#include <cstdint>
#include <cstdio>
#include <string>

__global__ void saxpy(const float*, float*, int) {}
__global__ void reduce(float*) {}
__global__ void evaluator(void*, long long) {}

int fail(const std::string& reason);

extern float *x, *y;
extern int n, warps;
extern dim3 g, b, grid, block;
extern void* net;
extern const void* image;
extern std::size_t s, image_size, kFixedBytes;
extern CUfunction function;
