// C = A * B for N x N matrices, where N is a multiple of every tile. The spec sets the macros.
// A block of BLOCK_X x BLOCK_Y threads computes a tile of C, and each thread WORK_X x WORK_Y of it.
constexpr int kTileX = BLOCK_X * WORK_X;
constexpr int kTileY = BLOCK_Y * WORK_Y;

__global__ void matmul(const float* __restrict__ a, const float* __restrict__ b, float* c, int n) {
  __shared__ float a_tile[kTileY][DEPTH + 1];
  __shared__ float b_tile[DEPTH][kTileX];
  const int thread = threadIdx.y * BLOCK_X + threadIdx.x;
  const int top = blockIdx.y * kTileY;
  const int left = blockIdx.x * kTileX;
  float sums[WORK_Y][WORK_X] = {};

  for (int base = 0; base < n; base += DEPTH) {
    for (int i = thread; i < kTileY * DEPTH; i += BLOCK_X * BLOCK_Y)
      a_tile[i / DEPTH][i % DEPTH] = a[(top + i / DEPTH) * n + base + i % DEPTH];
    for (int i = thread; i < DEPTH * kTileX; i += BLOCK_X * BLOCK_Y)
      b_tile[i / kTileX][i % kTileX] = b[(base + i / kTileX) * n + left + i % kTileX];
    __syncthreads();
    for (int k = 0; k < DEPTH; ++k) {
      for (int y = 0; y < WORK_Y; ++y) {
        for (int x = 0; x < WORK_X; ++x)
          sums[y][x] += a_tile[y * BLOCK_Y + threadIdx.y][k] * b_tile[k][x * BLOCK_X + threadIdx.x];
      }
    }
    __syncthreads();
  }
  for (int y = 0; y < WORK_Y; ++y) {
    for (int x = 0; x < WORK_X; ++x)
      c[(top + y * BLOCK_Y + threadIdx.y) * n + left + x * BLOCK_X + threadIdx.x] = sums[y][x];
  }
}
