"""Pins, bans, imports and the rest of the database's commands. None of them needs a GPU.

Each function returns the method's response as JSON gives it, and raises `gpuprobe.Error` if the
service refuses. A write's "notes" say what is stored but does not apply.
"""

from __future__ import annotations

import getpass
from collections.abc import Iterable, Mapping
from typing import Any

from ._service import call

Response = dict[str, Any]


def _write(method: str, **request: Any) -> Response:
    try:
        author = getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        author = ""
    response: Response = call(method, {**request, "author": author})
    return response


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _gpus(names: str | Iterable[str]) -> list[dict[str, str]]:
    return [{"name": name} for name in _listed(names)]


def pin(
    spec: str = "",
    values: Mapping[str, int] | None = None,
    *,
    kernel: str = "",
    gpus: str | Iterable[str] = (),
    elements: int | None = None,
    note: str = "",
) -> Response:
    """Fixes the values of a stored spec, or the "block" of a stored kernel.

    The GPUs are named as for --gpu. With none, they are this machine's.
    """
    choice = {"values": dict(values or {}), "elements": elements, "note": note}
    return _write("Pin", spec=spec, kernel=kernel, gpus=_gpus(gpus), **choice)


def ban(
    spec: str = "",
    values: Mapping[str, int] | None = None,
    *,
    kernel: str = "",
    gpus: str | Iterable[str] = (),
    elements: int | None = None,
    note: str = "",
) -> Response:
    """Marks values as bad, so that they are never served. The arguments are as for `pin`."""
    choice = {"values": dict(values or {}), "elements": elements, "note": note}
    return _write("Ban", spec=spec, kernel=kernel, gpus=_gpus(gpus), **choice)


def remove_values(
    name: str,
    values: Mapping[str, int] | None = None,
    *,
    kinds: str | Iterable[str] = (),
    gpus: str | Iterable[str] = (),
) -> Response:
    """Removes a spec with its values, or those that match. Kinds are pinned, measured and bad."""
    filters = {"values": dict(values or {}), "kinds": _listed(kinds), "gpus": _gpus(gpus)}
    return _write("RemoveValues", name=name, **filters)


def remove(name: str, *, keep: int | None = None) -> Response:
    """Removes an imported GPU, a program with its builds, or one build.

    With `keep`, it removes only the program's builds that are older than the newest `keep`.
    """
    return _write("Remove", name=name, keep=keep)


def _every(method: str, field: str, name: str | None) -> list[Response]:
    found: list[Response] = []
    while True:
        page = call(method, {"name": name, "offset": len(found), "page_size": 1000})
        found += page[field]
        if not page[field] or len(found) >= page["total"]:
            return found


def values(name: str | None = None) -> list[Response]:
    """The stored values of one spec or kernel, or of all, each with its "state" and "reason"."""
    return _every("Parameters", "values", name)


def programs(name: str | None = None) -> list[Response]:
    """The stored programs, each with its "builds"."""
    return _every("Programs", "programs", name)


def export(only: str | Iterable[str] = ()) -> str:
    """The text of an export: of everything, or of only these specs and kernels."""
    request: dict[str, Any] = {"only": _listed(only)}
    parts = []
    while True:
        page = call("Export", request)
        parts.append(page["text"])
        if page["next_cursor"] is None:
            return "".join(parts)
        request["cursor"] = page["next_cursor"]


def import_text(
    text: str, *, replace: bool = False, spec: str | None = None, gpu: str | None = None
) -> Response:
    """Stores an export, a pasted listing or a tuner's results, as `gpuprobe import` does."""
    named = None if gpu is None else {"name": gpu}
    return _write("Import", files=[{"text": text}], replace=replace, spec=spec, gpu=named)


def history(last: int = 20) -> list[Response]:
    """The latest changes, the newest first."""
    changes: list[Response] = call("History", {"page_size": last})["changes"]
    return changes


def undo(change: int | None = None) -> Response:
    """Takes back the change with this "id", or else your latest."""
    return _write("Undo", change=change)
