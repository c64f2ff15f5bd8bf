#!/usr/bin/env python3
"""Times `gpuprobe inspect --json` beside `cuobjdump -res-usage`, and compares what they list.

usage: inspect_vs_cuobjdump.py GPUPROBE CUOBJDUMP LIBRARY...
Needs GNU time. Figures are the median of $ROUNDS runs, 3 by default.
Exits 1 if a kernel is missing or differs.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

ROUNDS = int(os.environ.get("ROUNDS", "3"))
# From 9.0, cuobjdump's figure includes shared memory that the driver reserves for itself.
RESERVED_SHARED = 1024


class Image(NamedTuple):
    name: str
    sm: int
    registers: int
    shared: int
    stack: int | None


def measure(command: list[str], output: Path) -> tuple[float, float]:
    """Seconds and peak MiB. GNU time forks it, so that this script's memory is not counted."""
    with output.open("w") as out:
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "-f", "%M", *command],
            stdout=out,
            stderr=subprocess.PIPE,
            text=True,
            check=True,
        )
        return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024


def sm_of(arch: str) -> int:
    return int(re.sub(r"\D", "", arch))


def listed_by_cuobjdump(output: Path) -> Counter[Image]:
    images: Counter[Image] = Counter()
    sm, name = 0, ""
    for line in output.read_text().splitlines():
        if line.startswith("arch = "):
            sm = sm_of(line)
        elif line.startswith(" Function "):
            name = line.split()[1].rstrip(":")
        # Device functions are listed too, but have no bank of parameters.
        elif line.startswith("  REG:") and "CONSTANT[0]" in line:
            usage = dict(field.split(":") for field in line.split())
            shared = int(usage["SHARED"])
            if sm >= 90 and shared >= RESERVED_SHARED:
                shared -= RESERVED_SHARED
            stack = None if usage["STACK"] == "UNKNOWN" else int(usage["STACK"])
            images[Image(name, sm, int(usage["REG"]), shared, stack)] += 1
    return images


def listed_by_gpuprobe(output: Path) -> Counter[Image]:
    return Counter(
        Image(k["name"], sm_of(k["arch"]), k["registers"], k["static_shared"], k["stack"])
        for k in json.loads(output.read_text())["kernels"]
        if k["image"] == "cubin"
    )


def compare(gpuprobe: str, cuobjdump: str, library: str, folder: Path) -> bool:
    ours, theirs = folder / "gpuprobe", folder / "cuobjdump"
    rounds = [
        measure([gpuprobe, "inspect", library, "--json"], ours)
        + measure([cuobjdump, "-res-usage", library], theirs)
        for _ in range(ROUNDS)
    ]
    seconds, memory, peer_seconds, peer_memory = map(statistics.median, zip(*rounds, strict=False))
    found, expected = listed_by_gpuprobe(ours), listed_by_cuobjdump(theirs)
    missing = expected - found
    print(
        f"{Path(library).name}: "
        f"gpuprobe {found.total()} kernels, {seconds:.3f} s, {memory:.0f} MiB; "
        f"cuobjdump {expected.total()} kernels, {peer_seconds:.3f} s, {peer_memory:.0f} MiB; "
        f"{peer_seconds / seconds:.1f}x the speed, {memory / peer_memory:.1%} of the memory, "
        f"{missing.total()} missing or different",
        *list(missing)[:3],
        flush=True,
    )
    return not missing


def main() -> int:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        agreed = [compare(sys.argv[1], sys.argv[2], file, Path(folder)) for file in sys.argv[3:]]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
