"""Builds and runs the examples as a user of gpuprobe would."""

import os
import re
from pathlib import Path

from harness import Word, run

C_AND_CPP_RUNTIME = {"libc", "libm", "libdl", "libpthread", "librt", "libgcc_s", "libstdc++"}
WITHOUT_NVCC = "-DCMAKE_CUDA_COMPILER=NOTFOUND"


def build(source: Path, folder: Path, *options: str, **variables: Word) -> None:
    run("cmake", "-G", "Ninja", "-S", source, "-B", folder, *options, **variables)
    run("cmake", "--build", folder, "-j", str(len(os.sched_getaffinity(0))), **variables)


def assert_judges_launches(will_it_run: Path, **variables: Word) -> None:
    assert "fails\n  shared-memory/" in run(will_it_run, "1080 ti", **variables).stdout
    assert run(will_it_run, "rtx 3090", **variables).stdout.endswith(": ok\n")


def needed_by(binary: Path) -> set[str]:
    return set(re.findall(r"Shared library: \[(lib.*?)\.so", run("readelf", "-d", binary).stdout))
