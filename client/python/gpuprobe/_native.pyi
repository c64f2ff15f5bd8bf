from collections.abc import Callable
from typing import NewType, TypeAlias

from ._results import Basis, Extent, Triple

_Kernel = NewType("_Kernel", object)
_Values = NewType("_Values", object)
_Ask: TypeAlias = Callable[[str, str, int], tuple[str | None, str | None]]

class Error(RuntimeError): ...

def bind(handle: int, image: bytes | None, ask: _Ask | None, /) -> _Kernel: ...
def refresh(kernel: _Kernel, ask: _Ask, /) -> None: ...

# Blocks per SM for a plain "ok", or else the result as JSON and as text.
def check(
    kernel: _Kernel,
    grid: Extent,
    block: Extent,
    shared: int,
    cooperative: bool,
    cluster: Extent | None,
    /,
) -> int | tuple[bytes, bytes]: ...
def configure(
    kernel: _Kernel,
    elements: Extent,
    multiple_of: int,
    max_block: int,
    shared_per_thread: int,
    shared_per_block: int,
    grid_stride: bool,
    cooperative: bool,
    any_block_size: bool,
    /,
) -> tuple[Triple, Triple, int, Basis]: ...
def lookup(name: str, elements: int, ask: _Ask, /) -> _Values: ...
def apply(values: _Values, handle: int, /) -> None: ...

# The id of this thread's context, or 0.
def context() -> int: ...
