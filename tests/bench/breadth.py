"""Times every command on a small and a large input, with and without a daemon.

growth.py times the database, the dry run and environments through every interface.

usage: breadth.py BUILD_FOLDER LARGE_LIBRARY
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inputs import launches, log, tuner_cache

ROOT = Path(__file__).resolve().parents[2]
BUILD, LIBRARY = (Path(argument).resolve() for argument in sys.argv[1:3])
CUBIN = BUILD / "test-kernels/h100.cubin"
HVM = ROOT / "examples/hvm.toml"
H100 = ["--gpu", "H100 80GB HBM3"]


def milliseconds(command: list[object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        words = [str(word) for word in (BUILD / "bin/gpuprobe", *command)]
        done = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        times.append((time.perf_counter() - start) * 1000)
        assert done.returncode < 2, (command, done.stderr)
    return statistics.median(times)


def time_all(folder: Path) -> dict[str, float]:
    small: dict[str, list[object]] = {
        "devices": ["devices", "--gpu", "sm_86"],
        "show": ["show", "3060 laptop"],
        "inspect": ["inspect", CUBIN],
        "inspect --store": ["inspect", CUBIN, "--store"],
        "check": ["check", CUBIN, "regs_b", "--block", 1024, *H100],
        "suggest": ["suggest", CUBIN, "regs_b", "--elements", "1e6", *H100],
        "fit": ["fit", HVM, "--gpu", "1080 ti"],
        "params add": ["params", "add", HVM],
        "params pin": ["params", "pin", CUBIN, "plain", "--block", 128, *H100],
        "params get": ["params", "get", "hvm.evaluator", *H100],
        "params list": ["params", "list"],
        "import": ["import", ROOT / "tests/fixtures/h100/nvidia-smi-q.txt"],
        "export": ["export"],
        "layout": ["layout", "bool:3", "int64:3"],
        "explain": ["explain", "an illegal memory access was encountered"],
        "call Status": ["call", "Status", "{}"],
        "params ban": ["params", "ban", "hvm.evaluator", "L=1280", *H100],
        "check --stored": ["check", "--stored", "regs_b", *H100],
        "nodes": ["nodes"],
        "completion": ["completion", "bash"],
        "tune --replay": ["tune", "--replay", tuner_cache(folder / "few", 300), "--budget", 10],
    }
    exported = folder / "export.json"
    check_lines = ["check", CUBIN, *H100, "--launches"]
    cache = tuner_cache(folder / "cache", 100_000)
    large: dict[str, list[object]] = {
        "check, 100,000 launches": [*check_lines, launches(folder / "many", 100_000)],
        "check, 1,000,000 launches": [*check_lines, launches(folder / "most", 1_000_000)],
        "check --json, 1,000,000 launches": [*check_lines, folder / "most", "--json"],
        "explain, 2,000,000 lines": ["explain", log(folder / "log", 2_000_000)],
        "tune --replay, 100,000": ["tune", "--replay", cache, "--budget", 100],
        "import, 100,000 measurements": ["import", cache],
        "fit, the catalog": ["fit", HVM, "--gpu", "all"],
        "suggest, the catalog": ["suggest", "--registers", 64, "--elements", "1e6", "--gpu", "all"],
        "check, the library": ["check", LIBRARY, "--gpu", "sm_75+"],
        "check, the library and catalog": ["check", LIBRARY, "--gpu", "all"],
        "inspect --store, the library": ["inspect", LIBRARY, "--store"],
        "export, the library": ["export", exported],
        "import, the library": ["import", exported],
    }
    times = {name: milliseconds(command, 21) for name, command in small.items()}
    times |= {name: milliseconds(command, 1) for name, command in large.items()}
    for name in ("show", "suggest", "params get", "params list", "check --stored", "call Status"):
        times[f"{name}, full store"] = milliseconds(small[name], 11)
    # These wait for the driver to start.
    times["doctor"] = milliseconds(["doctor"], 3)
    times["run -- true"] = milliseconds(["run", "--", "true"], 3)
    return times


def main() -> None:
    columns = []
    for with_daemon in (False, True):
        with tempfile.TemporaryDirectory() as home:
            os.environ["GPUPROBE_HOME"] = home
            command = [BUILD / "bin/gpuprobed"] if with_daemon else ["true"]
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as daemon:
                time.sleep(0.5)
                try:
                    columns.append(time_all(Path(home)))
                finally:
                    daemon.terminate()
    print(f"{'milliseconds':34}{'in process':>12}{'daemon':>12}")
    for name in columns[0]:
        print(f"{name:34}{columns[0][name]:12.1f}{columns[1][name]:12.1f}")


if __name__ == "__main__":
    main()
