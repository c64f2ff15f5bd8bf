// A 5 x 5 box blur. Each block stages its pixels and their border in dynamic shared memory, so the
// tile follows the block and one compiled kernel serves every shape.
extern "C" __global__ void blur(const float* __restrict__ in, float* __restrict__ out, int side) {
  extern __shared__ float tile[];
  const int width = blockDim.x + 4;
  const int left = blockIdx.x * blockDim.x;
  const int top = blockIdx.y * blockDim.y;
  for (int y = threadIdx.y; y < blockDim.y + 4; y += blockDim.y) {
    for (int x = threadIdx.x; x < width; x += blockDim.x)
      tile[y * width + x] = in[min(top + y, side - 1) * side + min(left + x, side - 1)];
  }
  __syncthreads();
  if (left + threadIdx.x >= side || top + threadIdx.y >= side) return;
  float sum = 0;
  for (int y = 0; y < 5; ++y) {
    for (int x = 0; x < 5; ++x) sum += tile[(threadIdx.y + y) * width + threadIdx.x + x];
  }
  out[(top + threadIdx.y) * side + left + threadIdx.x] = sum / 25;
}
