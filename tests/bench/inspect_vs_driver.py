#!/usr/bin/env python3
"""Compares the resources that `gpuprobe inspect` reads with what the driver says on GPU 0.

usage: inspect_vs_driver.py GPUPROBE FILE...
Takes a seeded sample of each file's fatbins, or the whole of a cubin. Exits 1 on any difference.
"""

import ctypes
import json
import mmap
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator

SAMPLE = 40
FATBIN = bytes.fromhex("50ed55ba01001000")
# The CUfunction_attribute of each field.
ATTRIBUTES = {"max_threads": 0, "static_shared": 1, "stack": 3, "registers": 4}


def modules_of(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        starts = [match.start() for match in re.finditer(re.escape(FATBIN), data)]
        if not starts:
            yield data[:]
        for start in random.Random(1).sample(starts, min(SAMPLE, len(starts))):
            yield data[start : start + 16 + int.from_bytes(data[start + 8 : start + 16], "little")]


def ask(gpuprobe: str, module: bytes, *arguments: str) -> dict[str, list[dict[str, object]]]:
    with tempfile.NamedTemporaryFile() as file:
        file.write(module)
        file.flush()
        done = subprocess.run([gpuprobe, *arguments, file.name, "--json"], capture_output=True)
    return json.loads(done.stdout or "{}")


def compare(driver: ctypes.CDLL, gpuprobe: str, gpu: str, path: str) -> bool:
    compared = different = 0
    for image in modules_of(path):
        results = ask(gpuprobe, image, "check", "--gpu", gpu).get("results", [])
        chosen = {(result["kernel"], result["arch"]) for result in results}
        kernels = [
            kernel
            for kernel in ask(gpuprobe, image, "inspect").get("kernels", [])
            if (kernel["name"], kernel["arch"]) in chosen and kernel["image"] == "cubin"
            if not kernel["unlinked"]
        ]
        if not kernels:
            continue
        module, function, value = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_int()
        if status := driver.cuModuleLoadData(ctypes.byref(module), image):
            print(f"  the module of {kernels[0]['name']} does not load: error {status}")
            different += 1
            continue
        for kernel in kernels:
            driver.cuModuleGetFunction(ctypes.byref(function), module, str(kernel["name"]).encode())
            compared += 1
            for field, attribute in ATTRIBUTES.items():
                status = driver.cuFuncGetAttribute(ctypes.byref(value), attribute, function)
                if kernel[field] is not None and (status or kernel[field] != value.value):
                    different += 1
                    print(
                        f"  {kernel['name']!s:.60}: {field} {kernel[field]}, driver {value.value}"
                    )
        driver.cuModuleUnload(module)
    print(f"{path}: {compared} kernels compared, {different} differences", flush=True)
    return different == 0


def main() -> int:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    driver = ctypes.CDLL("libcuda.so.1")
    context, major, minor = ctypes.c_void_p(), ctypes.c_int(), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0):
        sys.exit("no GPU")
    driver.cuCtxSetCurrent(context)
    driver.cuDeviceComputeCapability(ctypes.byref(major), ctypes.byref(minor), 0)
    gpu = f"{major.value}.{minor.value}"
    return 0 if all([compare(driver, sys.argv[1], gpu, path) for path in sys.argv[2:]]) else 1


if __name__ == "__main__":
    sys.exit(main())
