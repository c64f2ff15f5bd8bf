// app.cu has a kernel of the same name, without shared memory.
static __global__ void twin(float* p) {
  __shared__ float tile[10000];
  tile[threadIdx.x] = p[threadIdx.x];
  __syncthreads();
  p[threadIdx.x] = tile[int(p[0])];
}

void launch_other_twin() { twin<<<1, 1>>>(nullptr); }
