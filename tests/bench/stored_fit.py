"""Times `fit --gpu stored` on a fleet of four models of card, with two drivers each.

Usage: stored_fit.py BIN_FOLDER GPUS...
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GPUPROBE = Path(sys.argv[1]).resolve() / "gpuprobe"
SPEC = Path(__file__).resolve().parents[2] / "examples/hvm.toml"
MODELS = ["t4", "a10", "l4", "rtx 4090"]
DRIVERS = ["570.86.15", "580.178.04"]


def gpuprobe(*arguments: str | Path, stdin: str = "") -> str:
    return subprocess.check_output([GPUPROBE, *arguments], input=stdin, text=True)


def store_fleet(size: int) -> None:
    request = json.dumps({"gpus": [{"name": name} for name in MODELS]})
    cards = json.loads(gpuprobe("call", "Devices", request))["devices"]
    for start in range(0, size, 10_000):
        records = []
        for i in range(start, min(start + 10_000, size)):
            node = i // 8
            place = {"uuid": f"GPU-{i:036}", "index": i % 8, "node": f"node-{node}"}
            probe = {"source": "probed", "driver_version": DRIVERS[node // len(cards) % 2]}
            records.append({"device": cards[node % len(cards)] | place | probe})
        gpuprobe("call", "Put", "-", stdin=json.dumps({"records": records}))


for size in map(int, sys.argv[2:]):
    with tempfile.TemporaryDirectory() as home:
        os.environ["GPUPROBE_HOME"] = home
        store_fleet(size)
        times = []
        for _ in range(5):
            start = time.perf_counter()
            results = json.loads(gpuprobe("fit", SPEC, "--gpu", "stored", "--json"))["results"]
            times.append(time.perf_counter() - start)
        cards = sum(result["gpu_count"] or 1 for result in results)
        print(f"{cards} GPUs in {len(results)} groups: {statistics.median(times):.2f} s")
