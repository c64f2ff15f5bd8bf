"""Tunes the block of each timed kernel, and judges the winners by time_blocks' own table.

usage: tune_blocks.py GPUPROBE KERNELS.cubin TIMES.tsv

TIMES.tsv is what time_blocks printed for that cubin on this GPU. Each kernel gets one size.
"""

import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

SIZES = (8192, 65536, 262144, 1048576, 5000000)

# Many of these kernels write one result for each block, so only their input can be compared.
SPEC = """name = "{kernel}"
[parameters]
BLOCK = {{ min = 32, max = 1024, step = 32 }}
[kernel]
file = "{cubin}"
name = "{kernel}"
[launch]
grid = "({elements} + BLOCK - 1) // BLOCK"
block = "BLOCK"
[tune]
elements = {elements}
arguments = [
  {{ name = "a", type = "float32", count = "4 * {elements} + 2**20" }},
  {{ name = "o", type = "float32", count = "4 * {elements} + 2**20", fill = 0 }},
  {{ name = "n", type = "int64", value = {elements} }},
]
outputs = ["a"]
reference = {{ BLOCK = 256 }}
"""


def tuned_block(gpuprobe: str, spec_text: str) -> int:
    with tempfile.TemporaryDirectory() as home:
        spec = Path(home, "spec.toml")
        spec.write_text(spec_text)
        run = subprocess.run(
            [gpuprobe, "tune", spec, "--json"],
            env={**os.environ, "GPUPROBE_HOME": home},
            capture_output=True,
            text=True,
        )
    if run.returncode != 0:
        sys.exit(run.stderr)
    return int(json.loads(run.stdout)["best"]["values"]["BLOCK"])


def main(gpuprobe: str, cubin: str, table: str) -> int:
    with open(table) as file:
        rows = {
            (row["kernel"], int(row["elements"])): row
            for row in csv.DictReader(file, delimiter="\t")
        }
    ratios = []
    for place, kernel in enumerate(dict.fromkeys(kernel for kernel, _ in rows)):
        elements = SIZES[place % len(SIZES)]
        block = tuned_block(
            gpuprobe, SPEC.format(kernel=kernel, cubin=Path(cubin).resolve(), elements=elements)
        )
        times = [float(time) for time in rows[kernel, elements]["microseconds"].split()]
        ratios.append(times[block // 32 - 1] / min(times))
        print(f"{kernel:16} {elements:8} block {block:4} {ratios[-1]:.3f}", flush=True)
    mean = statistics.geometric_mean(ratios)
    print(f"time over the best block's: {mean:.3f}, and {max(ratios):.2f} at worst")
    return 0 if mean <= 1.02 else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
