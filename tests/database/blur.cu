__global__ void __launch_bounds__(BOUNDS) blur(float* pixels) {
  __shared__ float tile[TILE];
  tile[threadIdx.x % TILE] = pixels[threadIdx.x];
  __syncthreads();
  pixels[threadIdx.x] = tile[(threadIdx.x + 1) % TILE];
}
