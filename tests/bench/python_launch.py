"""On a GPU: the cost of check and configure in Python, beside each framework's own launch.

Each figure is the median, in microseconds a call, of 30 rounds of 500 calls. A round fits in the
launch queue, so it times the host alone.
"""

import statistics
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import gpuprobe
import numpy
import torch
from numba import cuda

sys.path.append(str(Path(__file__).parents[1] / "gpu/python"))
import kernels

N = 32768


def microseconds(call: Callable[[], object]) -> float:
    rounds = timeit.repeat(call, torch.cuda.synchronize, number=500, repeat=30)
    return statistics.median(rounds) / 500 * 1e6


def compare(name: str, kernel: Any, launch: Callable[[], object]) -> None:
    launch()
    start = time.perf_counter()
    bound = gpuprobe.bind(kernel)
    binding = time.perf_counter() - start
    assert bound.check(256, 128) and not bound.check(256, 2048)
    calls = {
        "launch": launch,
        "check": lambda: bound.check((256, 1, 1), (128, 1, 1)),
        "configure": lambda: bound.configure(N),
        "refused check": lambda: bound.check(256, 2048),
        "unbound check": lambda: gpuprobe.check(kernel, 256, 128),
    }
    figures = ", ".join(f"{what} {microseconds(call):.2f}" for what, call in calls.items())
    print(f"{name}: {figures}; bind {binding * 1e3:.1f} ms", flush=True)


def main() -> None:
    x = torch.zeros(N, device="cuda")
    print(torch.cuda.get_device_name())
    raw, arguments = kernels.in_cupy(), (cupy.asarray(x), numpy.int32(N))
    compare("CuPy", raw, lambda: raw((256,), (128,), arguments))
    launch = kernels.in_triton[(256,)]
    compare("Triton", launch(x, N, 128), lambda: launch(x, N, 128))
    print(f"PyTorch's x.add_(1): {microseconds(lambda: x.add_(1)):.2f}")
    inline = kernels.in_torch()
    compare("PyTorch", inline, lambda: inline((256, 1, 1), (128, 1, 1), [x, N]))
    jitted, array = kernels.in_numba(), cuda.to_device(numpy.zeros(N, numpy.float32))
    compare("Numba", jitted, lambda: jitted[256, 128](array, N))


if __name__ == "__main__":
    main()
