"""One small kernel in each framework: each adds 1 to n floats."""

from typing import Any

import cupy
import torch
import triton
import triton.language as tl
from numba import cuda

SOURCE = """
extern "C" __global__ void increment(float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += 1;
}
"""


def in_cupy(**options: Any) -> Any:
    return cupy.RawKernel(SOURCE, "increment", **options)


def in_torch() -> Any:
    return torch.cuda._compile_kernel(SOURCE, "increment")


def in_numba() -> Any:
    @cuda.jit
    def increment(x, n):
        i = cuda.grid(1)
        if i < n:
            x[i] += 1

    return increment


@triton.jit
def in_triton(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, tl.load(x + i, mask=i < n) + 1, mask=i < n)
