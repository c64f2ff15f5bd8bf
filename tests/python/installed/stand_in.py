"""Kernels on a stand-in driver that answers as an H100."""

import ctypes
import sys
from pathlib import Path

from harness import CUBIN, Word, run

driver = ctypes.CDLL("libcuda.so.1")


def use_context() -> int:
    context = ctypes.c_void_p()
    assert driver.cuInit(0) == 0
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0
    return context.value or 0


def load(name: str, cubin: Path = CUBIN) -> int:
    use_context()
    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    assert driver.cuModuleLoad(ctypes.byref(module), bytes(cubin)) == 0
    assert driver.cuModuleGetFunction(ctypes.byref(function), module, name.encode()) == 0
    return function.value or 0


def opt_in(function: int) -> int:
    value = ctypes.c_int()
    assert driver.cuFuncGetAttribute(ctypes.byref(value), 8, ctypes.c_void_p(function)) == 0
    return value.value


def command(*arguments: Word) -> str:
    return run(sys.executable, "-m", "gpuprobe", *arguments).stdout
