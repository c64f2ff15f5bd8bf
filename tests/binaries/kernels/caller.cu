// In host_call.cu.
__device__ float halve(float x);

extern "C" __global__ void calls_other_file(float* p) { p[0] = halve(p[1]); }

int main() { calls_other_file<<<1, 1>>>(nullptr); }
