"""The way to the store: a short run of `gpuprobe call` for each question.

It keeps gRPC, Protobuf and SQLite out of this process, and reads only the records that it needs.
"""

from __future__ import annotations

import json
import subprocess
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._native import Error

PREFIX = Path(__file__).parent / "_prefix"
# The store's deadline is the program's to keep. This is for a cold disk or a busy machine.
_SECONDS_TO_START = 30


def _run(method: str, request: str, deadline_ms: int) -> str:
    program = PREFIX / "bin" / "gpuprobe"
    try:
        done = subprocess.run(
            [str(program), "call", f"--deadline={deadline_ms}", "--", method, "-"],
            input=request,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=deadline_ms / 1000 + _SECONDS_TO_START,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Error(f"cannot run {program}: {error}") from None
    said = done.stderr.strip()
    if done.returncode != 0 or not done.stdout:
        raise Error(said.removeprefix("gpuprobe: ") or f"{program} ended with {done.returncode}")
    if said:
        warnings.warn(said, stacklevel=1)
    return done.stdout


def call(method: str, request: Mapping[str, Any] | None = None, *, timeout: float = 60) -> Any:
    """Calls any method of the service, such as "Devices" or "List". It needs no GPU."""
    return json.loads(_run(method, json.dumps(request or {}), round(timeout * 1000)))


class Question:
    """Carries one question of the C library's to the store, and keeps the answer."""

    def __init__(self) -> None:
        self.response: Any = None
        self.failure: str | None = None

    def __call__(
        self, method: str, request: str, deadline_ms: int
    ) -> tuple[str | None, str | None]:
        try:
            text = _run(method, request, deadline_ms)
        except Error as error:
            self.failure = str(error)
            return None, self.failure
        self.response = json.loads(text)
        return text, None
