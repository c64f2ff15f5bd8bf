"""What the pytest suites share. CTest loads it as a plugin, and names the build folder."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.pop("GPUPROBE_BUILD", SOURCE / "build"))
# Where the tarball and the wheel come from. `scripts/test --manylinux` sets it.
PORTABLE_BUILD = Path(os.environ.pop("GPUPROBE_PORTABLE_BUILD", BUILD))
CUBIN = BUILD / "test-kernels/h100.cubin"
HVM = SOURCE / "examples/hvm.toml"

for name in [name for name in os.environ if name.startswith(("GPUPROBE_", "XDG_"))]:
    # A suite may itself be run dry.
    if not name.startswith("GPUPROBE_DRY"):
        del os.environ[name]

Word = str | Path
Found = TypeVar("Found")

EMULATED = "TESTS_ARE_EMULATED" in os.environ


def not_emulated(reason: str) -> pytest.MarkDecorator:
    return pytest.mark.skipif(EMULATED, reason=f"under qemu-user, {reason}")


def run(
    *command: Word, status: int = 0, stdin: str = "", **variables: Word
) -> subprocess.CompletedProcess[str]:
    """Runs a command outside the checkout, and asserts its exit status."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        command, env=environment, input=stdin, capture_output=True, text=True, cwd="/"
    )
    assert done.returncode == status, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


def tool(name: str) -> str:
    return shutil.which(name) or pytest.skip(f"{name} is not on the PATH")


def package(kind: str, folder: Path) -> Path:
    build = BUILD if kind == "deb" else PORTABLE_BUILD
    made = run(SOURCE / "scripts/package", kind, GPUPROBE_BUILD=build, GPUPROBE_PACKAGES=folder)
    return Path(made.stdout.strip())


def eventually(find: Callable[[], Found]) -> Found:
    """Waits for a true value. It asks often at first, so that a short-lived state is not missed."""
    start = time.monotonic()
    while not (found := find()):
        waited = time.monotonic() - start
        assert waited < 60
        time.sleep(0.005 + waited / 100)
    return found


@contextmanager
def running(*command: Word) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command, cwd="/") as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(socket: Path, *command: Word) -> Iterator[None]:
    with running(*command) as daemon:
        eventually(lambda: socket.exists() or daemon.poll() is not None)
        assert daemon.poll() is None
        yield
        daemon.terminate()
        daemon.wait()


@pytest.fixture(autouse=True)
def home(monkeypatch: pytest.MonkeyPatch) -> Iterator[Path]:
    """A GPUPROBE_HOME for each test. Pytest's own folders are too long for a socket's path."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("GPUPROBE_HOME", folder)
        yield Path(folder)
