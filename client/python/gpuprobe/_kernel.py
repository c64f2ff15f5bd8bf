"""bind, check and configure."""

from __future__ import annotations

import operator
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import _native
from ._frameworks import Loaded, find_loaded
from ._results import Config, Extent, Verdict, verdict_of
from ._service import Question

_MOST_REMEMBERED = 1024
_remembered: dict[tuple[int, int, bool], Kernel] = {}


class Kernel:
    """A kernel in the context that was current at bind(). Thread-safe.

    It answers by itself, and its answers change only at refresh().
    """

    __slots__ = ("_bound", "_loaded", "image", "store")

    def __init__(self, loaded: Loaded, image: bytes | None, *, ask_store: bool = True) -> None:
        question = Question()
        self._loaded = loaded
        self._bound = _native.bind(loaded.handle, image, question if ask_store else None)
        #: The cubin, by which stored values are found.
        self.image = image
        why = question.failure or "the code is not known, or the store timed out a moment ago"
        #: Where the stored values came from, or why there are none.
        self.store: str = question.response["store"] if question.response else f"none: {why}"

    def check(
        self,
        grid: Extent,
        block: Extent | None = None,
        shared: int | None = None,
        *,
        cluster: Extent | None = None,
        cooperative: bool = False,
    ) -> Verdict:
        """Will this launch be accepted? A Triton kernel needs only its grid."""
        loaded = self._loaded
        if block is None:
            block = loaded.block
            if block is None:
                raise TypeError("check() needs a block")
            if loaded.blocks_per_program > 1:
                cluster = loaded.blocks_per_program
                x, *rest = grid if isinstance(grid, Sequence) else (grid,)
                grid = (operator.index(x) * cluster, *rest)
        if shared is None:
            shared = loaded.shared
        cooperative = cooperative or loaded.cooperative
        return verdict_of(_native.check(self._bound, grid, block, shared, cooperative, cluster))

    def configure(
        self,
        elements: Extent,
        *,
        multiple_of: int = 0,
        max_block: int = 0,
        shared_per_thread: int = 0,
        shared_per_block: int = 0,
        grid_stride: bool = False,
        cooperative: bool = False,
        any_block_size: bool = False,
    ) -> Config:
        """A launch with one thread for each element; raises Error if there is none.

        It raises the kernel's shared-memory opt-in if the launch needs that.
        """
        loaded = self._loaded
        launch = _native.configure(
            self._bound,
            elements,
            multiple_of,
            max_block,
            shared_per_thread,
            shared_per_block or loaded.shared,
            grid_stride,
            cooperative or loaded.cooperative,
            any_block_size,
        )
        if launch[2] and loaded.note_opt_in:
            loaded.note_opt_in(launch[2])
        return tuple.__new__(Config, launch)

    def refresh(self) -> None:
        """Takes up what was stored since. If that raises Error, the answers stay as they were."""
        question = Question()
        _native.refresh(self._bound, question)
        if question.response:
            self.store = question.response["store"]


def bind(
    kernel: object,
    *,
    args: Sequence[object] | None = None,
    image: bytes | str | os.PathLike[str] | None = None,
) -> Kernel:
    """Asks the store once about a kernel of CuPy, Numba, PyTorch or Triton, or a driver handle.

    `args` are a launch's arguments, which pick among a Numba kernel's signatures. `image` is the
    cubin or its path, for kernels whose framework does not keep it.
    """
    loaded = find_loaded(kernel, args)
    if image is None:
        return Kernel(loaded, loaded.image())
    return Kernel(
        loaded, Path(image).read_bytes() if isinstance(image, (str, os.PathLike)) else image
    )


def loaded_of(kernel: object, args: Sequence[object] | None) -> Loaded:
    return kernel._loaded if isinstance(kernel, Kernel) else find_loaded(kernel, args)


def _bound(kernel: object, args: Sequence[object] | None) -> Kernel:
    if isinstance(kernel, Kernel):
        return kernel
    loaded = find_loaded(kernel, args)
    # Nothing keeps a bare handle's module loaded, and the driver reuses addresses.
    if loaded.owner is None:
        return Kernel(loaded, None)
    key = loaded.handle, _native.context(), loaded.cooperative
    if known := _remembered.get(key):
        return known
    if len(_remembered) >= _MOST_REMEMBERED:
        _remembered.pop(next(iter(_remembered)), None)
    return _remembered.setdefault(key, Kernel(loaded, loaded.image()))


def check(
    kernel: object,
    grid: Extent,
    block: Extent | None = None,
    shared: int | None = None,
    *,
    cluster: Extent | None = None,
    cooperative: bool = False,
    args: Sequence[object] | None = None,
) -> Verdict:
    """As Kernel.check. It binds the kernel on first use."""
    return _bound(kernel, args).check(grid, block, shared, cluster=cluster, cooperative=cooperative)


def configure(
    kernel: object, elements: Extent, *, args: Sequence[object] | None = None, **constraints: Any
) -> Config:
    """As Kernel.configure. It binds the kernel on first use."""
    return _bound(kernel, args).configure(elements, **constraints)


def refresh() -> None:
    """Refreshes the kernels that check() and configure() have bound."""
    for kernel in list(_remembered.values()):
        kernel.refresh()
