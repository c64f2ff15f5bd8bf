"""The few driver calls that no framework makes for us."""

import ctypes
import sys

from . import _native


def _call(name: str, *arguments: object) -> None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise _native.Error("no NVIDIA driver is installed (libcuda.so.1 was not found)") from None
    if status := driver[name](*arguments):
        raise _native.Error(f"{name} failed with CUDA error {status}")


def ensure_context() -> None:
    """Gives a thread without a context the one that its first launch would get."""
    if _native.context():
        return
    # Only PyTorch can select a device without making its context current.
    torch = sys.modules.get("torch")
    chosen = torch.cuda.current_device() if torch and torch.cuda.is_initialized() else 0
    device, context = ctypes.c_int(), ctypes.c_void_p()
    _call("cuInit", 0)
    _call("cuDeviceGet", ctypes.byref(device), chosen)
    _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    _call("cuCtxSetCurrent", context)


def allow_large_clusters(handle: int) -> None:
    non_portable_cluster_size_allowed = 14
    _call("cuFuncSetAttribute", ctypes.c_void_p(handle), non_portable_cluster_size_allowed, 1)


class OwnFunction:
    """A kernel that is loaded only to be checked."""

    def __init__(self, image: bytes, name: str) -> None:
        self._module, function = ctypes.c_void_p(), ctypes.c_void_p()
        self._unload = ctypes.CDLL("libcuda.so.1").cuModuleUnload
        _call("cuModuleLoadData", ctypes.byref(self._module), image)
        _call("cuModuleGetFunction", ctypes.byref(function), self._module, name.encode())
        self.handle = function.value or 0

    def __del__(self) -> None:
        self._unload(self._module)
