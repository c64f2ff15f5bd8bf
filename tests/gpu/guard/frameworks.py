"""Small, repeatable programs in each framework. usage: frameworks.py NAME"""

import ctypes
import os
import sys
from collections.abc import Callable


def train() -> None:
    import torch

    torch.manual_seed(0)
    torch.backends.cudnn.deterministic = True
    nn = torch.nn
    layers = [nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.Flatten(), nn.Linear(3136, 10)]
    model = nn.Sequential(*layers).cuda()
    optimiser = torch.optim.Adam(model.parameters(), lr=1e-4)
    images, labels = torch.randn(64, 3, 16, 16).cuda(), torch.randint(10, (64,)).cuda()
    for _ in range(20):
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimiser.step()
    # Drawn on the CPU, since what the GPU draws depends on its multiprocessor count.
    half = torch.randn(2, 4, 256, 64, dtype=torch.bfloat16).cuda()
    attended = nn.functional.scaled_dot_product_attention(half, half, half)
    product = attended.view(512, 256) @ attended.view(256, 512)
    pixels = images.flatten()[1:].sum().item()
    print(f"{loss.item():.4f} {product.float().abs().mean().item():.3f} {pixels:.2f}")


def sorting() -> None:
    import torch

    torch.manual_seed(0)
    values = torch.randn(1 << 22).cuda()
    rows = values.view(64, -1)
    ends = [
        values.sort().values,
        values.topk(100).values,
        rows.sort().values,
        values.round().unique(),
    ]
    print(
        [f"{tensor.flatten()[-1].item():.3f}" for tensor in ends], (values > 0).cumsum(0)[-1].item()
    )


def attention() -> None:
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel

    torch.manual_seed(0)
    for backend in (SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION):
        for head in (64, 128, 256):
            query = torch.randn(2, 4, 512, head).half().cuda().requires_grad_()
            with sdpa_kernel(backend):
                out = torch.nn.functional.scaled_dot_product_attention(query, query, query)
            out.sum().backward()
            print(f"{out.float().abs().mean().item():.2f}", end=" ")


def cached_memory() -> None:
    """Holds 20 GiB in PyTorch's cache, and never needs more than 6."""
    import torch

    for gibibytes in range(2, 7):
        print(torch.ones(gibibytes << 28, device="cuda")[-1].item(), end=" ")


def large_tiles() -> None:
    """A Triton matmul that needs 147,456 bytes of shared memory on Hopper, and less on Ada."""
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl

    @triton.jit
    def product(a, b, c, depth):  # type: ignore[no-untyped-def]
        rows, columns, steps = tl.arange(0, 128), tl.arange(0, 256), tl.arange(0, 64)
        total = tl.zeros((128, 256), tl.float32)
        for k in range(0, depth, 64):
            left = tl.load(a + rows[:, None] * depth + k + steps[None, :])
            right = tl.load(b + (k + steps[:, None]) * 256 + columns[None, :])
            total = tl.dot(left, right, total)
        tl.store(c + rows[:, None] * 256 + columns[None, :], total.to(tl.float16))

    a, b, c = (torch.ones(*size).half().cuda() for size in ((128, 512), (512, 256), (128, 256)))
    product[(1,)](a, b, c, 512, num_stages=3, num_warps=8)
    print(c[0, 0].item())


def compiled() -> None:
    import torch

    torch.manual_seed(0)
    step = torch.compile(lambda x: torch.softmax(x.sin() + 1, 1).amax(1), mode="reduce-overhead")
    values = torch.randn(128, 1000, device="cuda")
    for _ in range(4):
        result = step(values).sum().item()
    print(f"{result:.4f}")


def with_triton() -> None:
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl

    @triton.jit
    def double(values, size: tl.constexpr):  # type: ignore[no-untyped-def]
        at = values + tl.program_id(0) * size + tl.arange(0, size)
        tl.store(at, tl.load(at) * 2)

    values = torch.ones(4096, device="cuda")
    double[(4,)](values, 1024)
    limits = triton.runtime.driver.active.utils.get_device_properties(0)
    print(
        values.sum().item(),
        limits["max_shared_mem"],
        torch.cuda.get_device_properties(0).multi_processor_count,
    )


def with_cupy() -> None:
    import cupy

    values = cupy.arange(1 << 16, dtype=cupy.float32).reshape(256, 256) % 7
    print(float((values @ values).sum()), float(cupy.sort(values.ravel()[1:])[-1]))


def with_jax() -> None:
    import jax
    import jax.numpy as jnp

    values = jnp.arange(1 << 14, dtype=jnp.float32).reshape(128, 128) % 5
    print(float(jax.jit(jax.grad(lambda x: jnp.sum(x @ x + jnp.tanh(x))))(values).sum()))


def profiled(start_cuda_first: bool) -> None:
    import torch

    if start_cuda_first:
        torch.ones(8, device="cuda").sum().item()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        torch.ones(8, device="cuda").sum().item()
    print(sum(event.device_type == torch.autograd.DeviceType.CUDA for event in profile.events()))


def notebook() -> None:
    """Starts the guard after CUDA, as a notebook would, and launches too large a grid."""
    import cupy

    cupy.ones(4).sum()
    guard = ctypes.CDLL(os.environ["GUARD_LIBRARY"])
    guard.gpuprobe_guard_start.restype = guard.gpuprobe_guard_summary.restype = ctypes.c_char_p

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)
    def locate(_context: int, place: int, _size: int) -> None:
        ctypes.memmove(place, b"cell 7", 6)

    print(guard.gpuprobe_guard_start(None, locate, None))
    try:
        cupy.RawKernel('extern "C" __global__ void tall() {}', "tall")((1, 70000), (32,), ())
    except cupy.cuda.driver.CUDADriverError:
        print(guard.gpuprobe_guard_summary(0).decode())
    guard.gpuprobe_guard_stop()


PROGRAMS: dict[str, Callable[[], None]] = {
    "train": train,
    "sort": sorting,
    "attention": attention,
    "cache": cached_memory,
    "tiles": large_tiles,
    "compile": compiled,
    "triton": with_triton,
    "cupy": with_cupy,
    "jax": with_jax,
    "profile": lambda: profiled(True),
    "profile-first": lambda: profiled(False),
    "notebook": notebook,
}

if __name__ == "__main__":
    PROGRAMS[sys.argv[1]]()
