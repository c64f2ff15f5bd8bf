"""Finds the driver's handle and the cubin behind each framework's kernel, and imports none."""

from __future__ import annotations

import ctypes
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ._driver import OwnFunction, allow_large_clusters, ensure_context
from ._native import Error


class Loaded(NamedTuple):
    handle: int
    # What keeps the handle valid; None for a bare number.
    owner: object
    image: Callable[[], bytes | None] = lambda: None
    # The parts of a launch that the framework fills in.
    cooperative: bool = False
    block: int | None = None
    shared: int = 0
    # Triton launches each program as a cluster of this many blocks.
    blocks_per_program: int = 1
    # Set for a framework that remembers the opt-in itself, and so must be told of a new one.
    note_opt_in: Callable[[int], None] | None = None


# Only these types are taken as handles, since the driver crashes on any other address.
_HANDLES = {("cuda", "CUfunction"), ("cuda", "CUkernel")}
_HANDLE_ATTRIBUTES = {("cupy", "Function"): "ptr", ("cuda", "Kernel"): "handle"}
_recording = threading.Lock()


def _address(handle: Any) -> int:
    return (handle.value or 0) if isinstance(handle, ctypes.c_void_p) else int(handle)


def _cupy_image(kernel: Any) -> bytes | None:
    if kernel.file_path is not None:
        return Path(kernel.file_path).read_bytes()
    # CuPy drops a cubin once it is loaded. So load it from CuPy's cache again, and keep the bytes.
    cupy = sys.modules["cupy"]
    state = kernel.__getstate__()
    with _recording:
        plain = cupy.cuda.function.Module

        def load(module: Any, cubin: bytes) -> None:
            module.image = cubin
            plain.load(module, cubin)

        cupy.cuda.function.Module = type("Module", (plain,), {"load": load})
        try:
            module = cupy._core.core.compile_with_cache(
                kernel.code,
                kernel.options,
                prepend_cupy_headers=False,
                backend=kernel.backend,
                translate_cucomplex=state["translate_cucomplex"],
                enable_cooperative_groups=kernel.enable_cooperative_groups,
                name_expressions=state["name_expressions"],
                jitify=bool(state["jitify"]),
            )
        finally:
            cupy.cuda.function.Module = plain
    return getattr(module, "image", None)


def _from_cupy(kernel: Any) -> Loaded:
    function = kernel.kernel
    cooperative = kernel.enable_cooperative_groups
    return Loaded(function.ptr, function, lambda: _cupy_image(kernel), cooperative)


def _from_numba(dispatcher: Any, args: Sequence[object] | None) -> Loaded:
    if args is not None:
        types = tuple(map(dispatcher.typeof_pyval, args))
        kernel = dispatcher.overloads.get(types) or dispatcher.compile(types)
    elif len(dispatcher.overloads) == 1:
        (kernel,) = dispatcher.overloads.values()
    else:
        raise Error(
            f"{dispatcher.__name__} is compiled for {len(dispatcher.overloads)} signatures: "
            "pass the launch's arguments as args="
        )
    function = kernel.library.get_cufunc()

    def image() -> bytes:
        cubin = kernel.library.get_cubin()
        return bytes(getattr(cubin, "code", cubin))

    return Loaded(_address(function.handle), function, image, kernel.cooperative)


def _from_torch(kernel: Any) -> Loaded:
    def note_opt_in(shared: int) -> None:
        # The framework's own setter is avoided, since it could also lower the driver's opt-in.
        kernel._max_shared_mem_bytes = max(shared, getattr(kernel, "_max_shared_mem_bytes", 0))

    return Loaded(_address(kernel.func), kernel, note_opt_in=note_opt_in)


def _from_triton(compiled: Any) -> Loaded:
    owner = compiled
    try:
        compiled._init_handles()
        handle = compiled.function
    except sys.modules["triton"].OutOfResources as refusal:
        # For these two, a check of the same code gives the finding and its fix.
        if refusal.name not in ("shared memory", "threads"):
            raise Error(str(refusal)) from None
        owner = OwnFunction(compiled.asm["cubin"], compiled.name)
        handle = owner.handle
    metadata = compiled.metadata
    if metadata.num_ctas == 16:  # Triton does this as it launches.
        allow_large_clusters(handle)
    return Loaded(
        handle,
        owner,
        lambda: compiled.asm["cubin"],
        getattr(metadata, "launch_cooperative_grid", False),
        metadata.num_warps * 32,
        metadata.shared,
        metadata.num_ctas,
    )


def find_loaded(kernel: Any, args: Sequence[object] | None = None) -> Loaded:
    ensure_context()
    if hasattr(kernel, "enable_cooperative_groups") and hasattr(type(kernel), "kernel"):
        return _from_cupy(kernel)
    if hasattr(kernel, "overloads") and hasattr(kernel, "forall"):
        return _from_numba(kernel, args)
    if hasattr(kernel, "_init_handles"):
        return _from_triton(kernel)
    if hasattr(kernel, "warmup"):
        raise TypeError("pass the compiled kernel, which a Triton launch or warmup() returns")
    maker = type(kernel).__module__.partition(".")[0], type(kernel).__name__
    if maker == ("torch", "_CudaKernel"):
        return _from_torch(kernel)
    if attribute := _HANDLE_ATTRIBUTES.get(maker):
        return Loaded(_address(getattr(kernel, attribute)), kernel)
    if type(kernel) in (int, ctypes.c_void_p) or maker in _HANDLES:
        return Loaded(_address(kernel), None)
    raise TypeError(f"{type(kernel).__name__} is not a CUDA kernel or its handle")
