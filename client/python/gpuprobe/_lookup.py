"""A stored spec's values for this GPU."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from . import _native
from ._driver import ensure_context
from ._kernel import loaded_of
from ._results import Basis, Triple
from ._service import Question


class SafeValues(Mapping[str, int]):
    """A spec's parameters, with values that are known to launch, and the launch that they make."""

    def __init__(self, native: _native._Values, response: Any) -> None:
        result = response["results"][0]
        launch = result["launch"]
        self._native = native
        self._values: dict[str, int] = result["values"]
        self.grid: Triple | None = launch["grid"] and tuple(launch["grid"])
        self.block: Triple | None = launch["block"] and tuple(launch["block"])
        self.shared: int = launch["dynamic_shared"]
        self.basis: Basis = result["basis"] or "model"
        self.store: str = response["store"]

    def __getitem__(self, parameter: str) -> int:
        return self._values[parameter]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"SafeValues({self._values}, basis={self.basis!r})"

    def apply(self, kernel: object, *, args: Sequence[object] | None = None) -> None:
        """Raises the kernel's opt-ins to what the launch needs, or Error if it could not run it."""
        loaded = loaded_of(kernel, args)
        _native.apply(self._native, loaded.handle)
        if loaded.note_opt_in:
            loaded.note_opt_in(self.shared)


def lookup(name: str, elements: int | None = None) -> SafeValues:
    """Solves a stored spec for the current device and the memory that is free now.

    `elements` picks among values that were stored for one problem size.
    """
    if elements is not None and elements < 0:
        raise ValueError("elements is negative")
    ensure_context()
    question = Question()
    native = _native.lookup(name, -1 if elements is None else elements, question)
    return SafeValues(native, question.response)
