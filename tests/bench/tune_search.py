"""Scores the search on measured spaces, and times it on a made-up one of 100,000 configurations.

usage: tune_search.py GPUPROBE [CACHE.json[.gz][,PRIOR]...]

A score is the space's best time over the best time found, as a mean of 20 seeds. A prior is
another file, or the word "reversed" or "shuffled" for a misleading one made from the cache itself.
"""

import gzip
import itertools
import json
import math
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

BUDGETS = (15, 25, 35, 50, 100)
SEEDS = range(20)


def replay(gpuprobe: str, cache: str, budget: int, seed: int, prior: str = "") -> Any:
    options = ["--replay", cache, "--budget", str(budget), "--seed", str(seed), "--json"]
    options += ["--prior", prior] if prior else []
    return json.loads(subprocess.check_output([gpuprobe, "tune", *options]))


def misleading(cache: str, kind: str) -> str:
    """The cache with its times given to other configurations."""
    stored = Path(cache).read_bytes()
    data = json.loads(gzip.decompress(stored) if cache.endswith(".gz") else stored)
    timed = [entry for entry in data["cache"].values() if not isinstance(entry["time"], str)]
    timed.sort(key=lambda entry: entry["time"])
    times = [entry["time"] for entry in reversed(timed)]
    if kind == "shuffled":
        random.Random(0).shuffle(times)
    for entry, other in zip(timed, times, strict=True):
        entry["time"] = other
    return json.dumps(data)


def scores(gpuprobe: str, cache: str, prior: str = "") -> list[float]:
    """One for each budget. A search does not know its budget, so a short one begins a long one."""
    with tempfile.NamedTemporaryFile("w") as made:
        if prior in ("reversed", "shuffled"):
            print(misleading(cache, prior), file=made, flush=True)
            prior = made.name
        runs = [replay(gpuprobe, cache, max(BUDGETS), seed, prior) for seed in SEEDS]
    return [
        statistics.mean(
            run["optimum_ms"]
            / min(trial["time_ms"] or math.inf for trial in run["trials"][:budget])
            for run in runs
        )
        for budget in BUDGETS
    ]


def seconds_choosing(gpuprobe: str) -> float:
    """For 100 trials: all of the command's time except that of a run with one trial."""
    names = ["a", "b", "c", "d", "e"]
    entries = {
        str(point): {
            **dict(zip(names, point, strict=False)),
            "time": 1 + sum(math.sin(v * i) ** 2 for i, v in enumerate(point, 1)),
        }
        for point in itertools.product(range(1, 11), repeat=len(names))
    }
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache.json")
        cache.write_text(json.dumps({"tune_params_keys": names, "cache": entries}))
        spans = []
        for budget in (1, 100):
            start = time.perf_counter()
            replay(gpuprobe, str(cache), budget, 0)
            spans.append(time.perf_counter() - start)
    print(f"100,000 configurations: {spans[1]:.2f} s in all, reading the file included")
    return spans[1] - spans[0]


def main(gpuprobe: str, *caches: str) -> None:
    rows = {Path(cache.split(",")[0]).name: scores(gpuprobe, *cache.split(",")) for cache in caches}
    if rows:
        rows["mean"] = [statistics.mean(column) for column in zip(*rows.values(), strict=False)]
        print(f"{'trials':32}", *(f"{budget:5}" for budget in BUDGETS))
    for name, row in rows.items():
        print(f"{name:32}", *(f"{score:.3f}" for score in row))
    print(f"choosing 100 trials: {seconds_choosing(gpuprobe):.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
