"""Runs a command on this GPU and dry as the same card, and compares the two recordings.

    python3 tests/gpu/compare_dry.py build/bin/gpuprobe COMMAND...

Launches of NVIDIA's libraries are left aside, as a dry run skips those. Exits 1 if others differ.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

VALUES = ("kernel", "grid", "block", "dynamic_shared", "cluster", "cooperative")
RESOURCES = ("registers", "static_shared", "stack")


def record(gpuprobe, options, command):
    """The launches with their counts, how many were left aside, and gpuprobe's report."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "launches.jsonl")
        words = [gpuprobe, "run", "--json", "--record", path, *options, "--", *command]
        errors = subprocess.run(words, capture_output=True, text=True, errors="replace").stderr
        lines = [json.loads(line) for line in path.read_text().splitlines()]
    launches, aside = Counter(), 0
    for line in lines:
        if "nvidia-library" in line.get("seen_on", {}).get("adapted", []):
            aside += line["count"]
        elif line["count"] > 0:
            resources = [line["resources"].get(name) for name in RESOURCES]
            launches[json.dumps([*map(line.get, VALUES), *resources])] += line["count"]
    return launches, aside, errors.splitlines()


def main(gpuprobe, *command):
    real, aside, _ = record(gpuprobe, [], command)
    dry, _, report = record(gpuprobe, ["--dry", "--as", "0", "--timeout", "90"], command)
    print(f"{real.total()} real launches and {dry.total()} dry; {aside} in NVIDIA's libraries")
    for label, extra in (("only real", real - dry), ("only dry", dry - real)):
        for launch, count in list(extra.items())[:5]:
            print(f"  {label}: {count} x {launch[:100]} ... {launch[-70:]}")
    if real != dry or not real:
        print(*(line[:600] for line in report[-6:]), sep="\n")
    return real != dry or not real


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
