"""Checks every launch of this process, whichever library makes it, as `gpuprobe run` does."""

from __future__ import annotations

import atexit
import ctypes
import functools
import json
import linecache
import os
import site
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from ._native import Error
from ._results import Finding, finding_of
from ._service import PREFIX, call


class Report(NamedTuple):
    finding: Finding
    #: The kernel or CUDA call.
    subject: str
    #: The Python line that first led to it.
    place: str
    times: int


@functools.cache
def _library() -> ctypes.CDLL:
    # Under `gpuprobe run` the process has a guard, and CUPTI serves only one.
    name = "libgpuprobe_guard.so"
    injected = os.environ.get("CUDA_INJECTION64_PATH", "")
    library = ctypes.CDLL(injected if injected.endswith(name) else str(PREFIX / "lib" / name))
    library.gpuprobe_guard_start.restype = ctypes.c_char_p
    library.gpuprobe_guard_summary.restype = ctypes.c_char_p
    # The driver makes calls after Python has gone, and they must not come to _locate.
    atexit.register(library.gpuprobe_guard_stop)
    return library


def _users_frame(innermost: FrameType | None) -> FrameType | None:
    libraries = [Path(os.__file__).parent, Path(__file__).parent, *site.getsitepackages()]
    folders = tuple(f"{folder}/" for folder in libraries)
    frame = innermost
    while frame is not None:
        file = frame.f_code.co_filename
        if not (file.startswith((*folders, "<frozen")) or "-packages/" in file):
            return frame
        frame = frame.f_back
    return None


def _place(caller: FrameType | None) -> str:
    # PyTorch runs backward() on a thread with no Python in it, while the main thread waits.
    main = sys._current_frames().get(threading.main_thread().ident or 0)
    frame = _users_frame(caller or main) or caller
    if frame is None:
        return ""
    file, line = frame.f_code.co_filename, frame.f_lineno
    place = f"{file}:{line}"
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    name_cell = getattr(getattr(shell, "compile", None), "format_code_name", None)
    if cell := name_cell and name_cell(file):
        place = f"{' '.join(cell)}, line {line}"
    source = linecache.getline(file, line).strip()
    return f"{place}: {source}" if source else place


def _locate(_context: int, buffer: int, size: int) -> None:
    place = _place(sys._getframe().f_back).encode(errors="replace")[: size - 1] + b"\0"
    ctypes.memmove(buffer, place, len(place))


_LOCATOR = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)(_locate)


def start(*, repair: bool = False, as_gpu: str | None = None) -> None:
    """Prints each new finding on standard error from now on. Raises Error if it cannot guard.

    `repair` and `as_gpu` are `gpuprobe run`'s --repair and --as; stop() first to change them.
    """
    cards = call("Devices", {"gpus": [{"name": as_gpu}]})["devices"] if as_gpu else []
    if len({card["name"] for card in cards}) > 1:
        raise Error(f"as_gpu takes one GPU, and {as_gpu!r} names {len(cards)}")
    settings = json.dumps({"repair": repair, "as": cards[0] if cards else None})
    if reason := _library().gpuprobe_guard_start(settings.encode(), _LOCATOR, None):
        raise Error(f"not guarded: {reason.decode(errors='replace')}")


def stop() -> None:
    _library().gpuprobe_guard_stop()


def summary() -> str:
    """How many launches were checked since start(), and how often each finding came."""
    return str(_library().gpuprobe_guard_summary(0), errors="replace")


def reports() -> list[Report]:
    """The findings since start()."""
    return [
        Report(finding_of(each["finding"]), each["subject"], each["place"], each["count"])
        for each in json.loads(_library().gpuprobe_guard_summary(1))["findings"]
    ]


@contextmanager
def on(*, repair: bool = False, as_gpu: str | None = None) -> Iterator[None]:
    """Guards the launches of a `with` block."""
    start(repair=repair, as_gpu=as_gpu)
    try:
        yield
    finally:
        stop()
