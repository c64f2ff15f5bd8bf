"""Inputs of any size, for breadth.py and growth.py."""

import json
import random
import shutil
from pathlib import Path


def launches(path: Path, count: int) -> Path:
    draw = random.Random(count).randrange
    lines = (
        {"kernel": "regs_b", "grid": draw(1, 9999), "block": draw(1, 850)} for _ in range(count)
    )
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def tuner_cache(path: Path, count: int) -> Path:
    draw = random.Random(count).random
    points = ({"x": i % 100, "y": i // 100, "time": 1 + draw()} for i in range(count))
    cache = {f"{point['x']},{point['y']}": point for point in points}
    head = {"device_name": "H100 80GB HBM3", "kernel_name": "k", "tune_params_keys": ["x", "y"]}
    path.write_text(json.dumps({**head, "cache": cache}))
    return path


def log(path: Path, count: int) -> Path:
    lines = "".join(f"step {i}: loss 0.{i}, {i % 977} tokens a second\n" for i in range(count))
    path.write_text(lines + "RuntimeError: CUDA error: invalid argument\n")
    return path


def ptx(path: Path, kernels: int) -> Path:
    entries = "".join(f".visible .entry k{i}() {{ ret; }}\n" for i in range(kernels))
    path.write_text(f".version 8.0\n.target sm_75\n.address_size 64\n{entries}")
    return path


def site_packages(folder: Path, count: int, binary: Path) -> Path:
    """Packages as pip installs them, each with 20 modules and a copy of the binary."""
    for name in (f"package{i}" for i in range(count)):
        files = [f"{name}/module{i}.py" for i in range(20)]
        (folder / name).mkdir(parents=True)
        for file in files:
            (folder / file).touch()
        shutil.copy(binary, folder / name / "_C.so")
        record = folder / f"{name}-1.0.dist-info/RECORD"
        record.parent.mkdir()
        record.write_text("".join(f"{file},,\n" for file in (*files, f"{name}/_C.so")))
    return folder
