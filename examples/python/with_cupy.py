"""Checks a hard-coded launch, then lets gpuprobe choose one and set its opt-in."""

import cupy
import gpuprobe

STAGED = 24
staged_sum = cupy.RawKernel(
    """
    extern "C" __global__ void staged_sum(const float* x, float* total, long long n) {
      extern __shared__ float stage[];
      const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
      float sum = 0;
      for (int k = 0; k < STAGED; ++k) stage[k * blockDim.x + threadIdx.x] = i < n ? x[i] : 0;
      for (int k = 0; k < STAGED; ++k) sum += stage[k * blockDim.x + threadIdx.x];
      atomicAdd(total, sum / STAGED);
    }
    """,
    "staged_sum",
    options=(f"-DSTAGED={STAGED}",),
)

x = cupy.ones(1_000_000, cupy.float32)
total = cupy.zeros(1, cupy.float32)

kernel = gpuprobe.bind(staged_sum)
print(kernel.check(grid=977, block=1024, shared=1024 * STAGED * 4))

launch = kernel.configure(x.size, shared_per_thread=STAGED * 4)
staged_sum(launch.grid, launch.block, (x, total, cupy.int64(x.size)), shared_mem=launch.shared)
print(launch, "gives", total.item())
