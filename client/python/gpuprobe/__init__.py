"""Checks and chooses CUDA launch parameters for kernels of CuPy, Numba, PyTorch and Triton."""

from . import database, guard, triton
from ._kernel import Kernel, bind, check, configure, refresh
from ._lookup import SafeValues, lookup
from ._native import Error
from ._results import Config, Finding, Verdict
from ._service import call

__all__ = [
    "Config",
    "Error",
    "Finding",
    "Kernel",
    "SafeValues",
    "Verdict",
    "bind",
    "call",
    "check",
    "configure",
    "database",
    "guard",
    "lookup",
    "refresh",
    "triton",
]


def load_ipython_extension(_shell: object) -> None:
    """`%load_ext gpuprobe` turns the guard on."""
    guard.start()


def unload_ipython_extension(_shell: object) -> None:
    guard.stop()
