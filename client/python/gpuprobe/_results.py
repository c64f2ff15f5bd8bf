"""What check and configure answer."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple, SupportsIndex, Union

Triple = tuple[int, int, int]
Extent = Union[SupportsIndex, Sequence[SupportsIndex]]
Basis = Literal["pinned", "measured", "transferred", "model"]


class Config(NamedTuple):
    """A launch that is known to be accepted. `shared` is dynamic shared memory, in bytes."""

    grid: Triple
    block: Triple
    shared: int
    basis: Basis


class Finding(NamedTuple):
    code: str
    severity: Literal["error", "warning", "note"]
    message: str
    requested: int | None
    limit: int | None
    fix: str


class Verdict(NamedTuple):
    """True only when the launch is known to be accepted."""

    verdict: Literal["ok", "fails", "unknown"]
    cuda_error: str | None
    blocks_per_sm: int | None
    findings: tuple[Finding, ...] = ()
    unchecked: tuple[str, ...] = ()
    text: str = ""

    def __bool__(self) -> bool:
        return self.verdict == "ok"

    def __str__(self) -> str:
        return self.text or self.verdict


def finding_of(fields: Mapping[str, Any]) -> Finding:
    return Finding._make(fields[name] for name in Finding._fields)


# A hot loop gets the same few answers again and again.
@lru_cache(maxsize=256)
def verdict_of(answer: int | tuple[bytes, bytes]) -> Verdict:
    if isinstance(answer, int):
        return Verdict("ok", "cudaSuccess", answer if answer >= 0 else None)
    result = json.loads(answer[0])
    return Verdict(
        result["verdict"],
        result["cuda_error"],
        result["blocks_per_sm"],
        tuple(map(finding_of, result["findings"])),
        tuple(result["unchecked"]),
        answer[1].decode(errors="replace"),
    )
