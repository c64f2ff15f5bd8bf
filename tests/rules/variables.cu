// One variable of each kind, and a kernel for each call that takes device memory.
#include <cstdio>

__device__ char table[3 << 20];
__device__ int primes[4] = {2, 3, 5, -7};
__device__ float half_way = 0.5f;
__constant__ double weight = 2.0;
__managed__ int shared_with_host = 9;

extern "C" __global__ void reads(int* out) {
  *out = table[*out]++ + primes[*out]++ + half_way++ * weight + shared_with_host;
}
extern "C" __global__ void prints(int* out) { printf("%d", *out); }
extern "C" __global__ void allocates(void** out) { *out = malloc(8); }
