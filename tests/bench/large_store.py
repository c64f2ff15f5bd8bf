"""Times a database that holds a tuner's results, and finds the daemon's peak memory in an import.

Usage: large_store.py BIN_FOLDER
"""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BIN = Path(sys.argv[1]).resolve()


def seconds(*arguments: object) -> float:
    start = time.perf_counter()
    command = [str(word) for word in (BIN / "gpuprobe", *arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def tuner_cache(path: Path, gpu: str, count: int) -> Path:
    draw = random.Random(gpu).random
    names = ["block_size_x", "tile", "unroll", "vector"]
    cache = {}
    for i in range(count):
        values = [32 * (1 + i % 8), i // 8 % 25, i // 200 % 50, i // 10_000]
        point = dict(zip(names, values, strict=True))
        cache[",".join(map(str, values))] = {**point, "time": 1 + draw()}
    head = {"device_name": gpu, "kernel_name": "k", "tune_params_keys": names}
    path.write_text(json.dumps({**head, "cache": cache}))
    return path


def fill(home: Path, count: int) -> None:
    os.environ["GPUPROBE_HOME"] = str(home)
    for gpu in ("Tesla T4", "NVIDIA A10"):
        seconds("import", tuner_cache(home.with_suffix(".json"), gpu, count // 2))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fill(folder / "asked", 120_000)
        runs = [seconds("params", "get", "k", "--gpu", "all") for _ in range(5)]
        print(f"params get --gpu all, 120,000 choices: {statistics.median(runs):.2f} s")

        fill(folder / "exported", 200_000)
        print(f"export, 200,000 records: {seconds('export', folder / 'export.json'):.2f} s")
        os.environ["GPUPROBE_HOME"] = str(folder / "daemon")
        with subprocess.Popen([BIN / "gpuprobed"], stderr=subprocess.DEVNULL) as daemon:
            try:
                while not (folder / "daemon/gpuprobe.sock").exists():
                    time.sleep(0.05)
                taken = seconds("import", folder / "export.json")
                status = Path(f"/proc/{daemon.pid}/status").read_text()
            finally:
                daemon.terminate()
        peak = int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024
        print(f"import through a daemon: {taken:.2f} s, and {peak / 1e6:.0f} MB at its peak")


if __name__ == "__main__":
    main()
