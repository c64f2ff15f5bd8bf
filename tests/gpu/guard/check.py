"""Checks `gpuprobe run` on an H100, with nvcc, PyTorch, Triton, CuPy and JAX installed.

usage: check.py BUILD_FOLDER [cases] [frameworks] [cost] [memory]
A program named faults12 in BUILD_FOLDER/bin, faults.cu built by CUDA 12, is checked too.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
BUILD = Path(sys.argv[1]).resolve()
WORK = Path(tempfile.mkdtemp())
os.environ.update(
    GPUPROBE_HOME=str(WORK / "home"),
    GUARD_LIBRARY=str(BUILD / "lib/libgpuprobe_guard.so"),
    XLA_PYTHON_CLIENT_PREALLOCATE="false",
    TORCHINDUCTOR_COMPILE_THREADS="1",
)
SOURCES = {
    "faults": [ROOT / "tests/fixtures/h100/faults.cu"],
    "cases": [HERE / "cases.cu", "-lcuda"],
    "faults_sm80": [ROOT / "tests/fixtures/h100/faults.cu", "-gencode=arch=compute_80,code=sm_80"],
    "packed": [ROOT / "examples/reports/packed_shared.cu"],
    "host_only": [ROOT / "examples/reports/host_only_call.cu", "-G"],
}
FAULTS = {
    "good": "",
    "optin": "shared-memory/needs-opt-in",
    "toobig": "shared-memory/too-large",
    "gridy": "grid/too-large",
    "block": "block/too-many-threads",
    "zero": "grid/empty",
    "align": "alignment/kernel-access alignment/fault",
    "stack": "stack/overflow",
    "frame": "stack/reserve-too-large",
    "alloc": "global-memory/unchecked-allocation",
}
LATE = "grid/empty block/too-many-threads grid/too-large alignment/kernel-access alignment/fault"
PASCAL, LAPTOP = ["--as", "1080 ti"], ["--as", "3060 laptop"]
# The options, the command, its exit status, and its errors or the warnings that it must have.
CASES: list[tuple[list[str], str, int, str]] = [
    *[([], f"faults {kind}", int(kind != "good"), codes) for kind, codes in FAULTS.items()],
    (["--repair"], "faults optin", 0, "shared-memory/repaired"),
    (["--repair"], "faults stack", 0, "stack/repaired"),
    (["--repair"], "cases captured", 0, "shared-memory/repaired"),
    ([], "faults_sm80 good", 1, "no-kernel-image/not-built"),
    ([], "cases late", 1, LATE),
    ([], "cases hvm", 0, ""),
    (PASCAL, "cases hvm", 0, "shared-memory/too-large"),
    (LAPTOP, "cases hvm", 0, "global-memory/too-large"),
    (LAPTOP, "cases cooperative 0", 0, ""),
    (LAPTOP, "cases cooperative 1", 0, "cooperative/grid-too-large"),
    ([], "cases cooperative 1", 1, "cooperative/grid-too-large"),
    ([], "cases cluster 8", 0, ""),
    ([], "cases cluster 16", 1, "cluster/not-portable"),
    ([], "cases node 1024", 0, ""),
    ([], "cases node 1025", 1, "block/too-many-threads"),
    ([], "cases node-cluster 2", 0, ""),
    (LAPTOP, "cases node-cluster 2", 0, "cluster/unsupported"),
    ([], "cases device 99", 1, "program-bug/failed-call"),
    ([], "cases wild", 1, "program-bug/fault"),
    (["--as", str(HERE / "display_gpu.txt")], "cases spin 2500000000", 0, "watchdog/near-limit"),
    ([], "packed", 1, "alignment/fault"),
    ([], "packed 8", 0, ""),
    ([], "host_only", 1, "program-bug/null-call program-bug/fault"),
]


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def summary(self) -> Any:
        return json.loads(self.err.splitlines()[-1])

    def codes(self, severity: str = "") -> set[str]:
        findings = [report["finding"] for report in self.summary()["findings"]]
        return {f["code"] for f in findings if f["severity"].startswith(severity)}


def run(*command: object) -> Outcome:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120)
    return Outcome(done.returncode, done.stdout, done.stderr)


def guarded(options: list[str], *command: object) -> Outcome:
    return run(BUILD / "bin/gpuprobe", "run", "--json", *options, "--", *command)


def program(name: str) -> Path:
    return BUILD / "bin" / name if (BUILD / "bin" / name).exists() else WORK / name


def build(name: str) -> None:
    if not program(name).exists():
        target = [] if name.endswith("sm80") else ["-arch=sm_90"]
        subprocess.run(
            ["nvcc", "-w", *target, *map(str, SOURCES[name]), "-o", WORK / name], check=True
        )


Verdict = tuple[bool, str, Outcome]


def check_case(options: list[str], command: str, status: int, codes: str) -> Verdict:
    name, *arguments = command.split()
    outcome = guarded(options, program(name), *arguments)
    right = outcome.codes("error") <= set(codes.split()) <= outcome.codes()
    right &= outcome.status == status and not outcome.summary()["not_guarded"]
    return (
        right,
        f"{' '.join(options)} {command}: {outcome.out.strip()} {sorted(outcome.codes())}",
        outcome,
    )


def check_framework(name: str, options: list[str]) -> Verdict:
    command = [sys.executable, HERE / "frameworks.py", name]
    with ThreadPoolExecutor() as pool:
        # Triton's program prints the limits that it sees.
        plain = None if options and name == "triton" else pool.submit(run, *command)
        outcome = guarded(options, *command)
    summary = outcome.summary()
    right = outcome.status == 0 and (plain is None or outcome.out == plain.result().out)
    right &= not outcome.codes("error") and (summary["launches"] > 0 or name == "profile-first")
    right &= bool(summary["not_guarded"]) == name.startswith("profile")
    seen = (
        f"{summary['launches']} launches, {summary['unjudged']} unjudged, {sorted(outcome.codes())}"
    )
    return right, f"{' '.join(options)} {name}: {outcome.out.strip()}; {seen}", outcome


def check_other_card(name: str, card: str) -> Verdict:
    """A framework chooses by architecture, so it gets no error, and is sent to the dry run."""
    outcome = guarded(["--as", card], sys.executable, HERE / "frameworks.py", name)
    summary = outcome.summary()
    advice = " ".join(summary["undecided"])
    right = not outcome.codes("error") and not summary["not_guarded"] and "--dry" in advice
    # Triton refuses the kernel that it has compiled for this GPU.
    right &= "compiled at run time" in advice if name == "tiles" else outcome.status == 0
    seen = f"exit {outcome.status}, {summary['launches']} launches, {sorted(outcome.codes())}"
    return right, f"--as {card} {name}: {seen}", outcome


def check_allocations() -> Verdict:
    outcome = guarded([], program("cases"), "allocate")
    peak = outcome.summary()["peak_allocated"]
    return outcome.status == 0 and peak >> 30 == 7, f"seven ways to allocate: {peak} bytes", outcome


def check_properties() -> Verdict:
    outcome = guarded(LAPTOP, program("cases"), "limits")
    return "sms=30" in outcome.out and "clusters=0" in outcome.out, outcome.out.strip(), outcome


def check_notebook() -> Verdict:
    outcome = run(sys.executable, HERE / "frameworks.py", "notebook")
    return "from: cell 7" in outcome.err and "1 launch checked" in outcome.out, "notebook", outcome


def check_cost() -> Verdict:
    """Alternates plain and guarded runs of an empty kernel and of one that takes a pointer."""
    command = [program("cases"), "cost", 40]
    pairs = [(run(*command), guarded([], *command)) for _ in range(12)]

    def median(side: int, kernel: int) -> float:
        return statistics.median(float(pair[side].out.split()[kernel]) for pair in pairs)

    costs = [(median(0, kernel), median(1, kernel)) for kernel in (0, 1)]
    text = "; ".join(
        f"{plain:.0f} ns, guarded {under:.0f} ns, {under / plain:.3f}x" for plain, under in costs
    )
    return all(under <= 1.15 * plain for plain, under in costs), f"launch cost: {text}", pairs[0][1]


def check_memory() -> Verdict:
    outcome = guarded([], program("cases"), "many", 10_000_000)
    peaks = [int(word) for word in outcome.out.split()[:10]]
    right = peaks[-1] - peaks[0] < 1024 and outcome.summary()["launches"] == 10_000_000
    return right, f"peak KiB over ten million launches: {peaks}", outcome


def report(check: Callable[[], Verdict]) -> bool:
    try:
        right, text, outcome = check()
    except (subprocess.TimeoutExpired, ValueError, IndexError) as error:
        print(f"FAIL {check}: {error!r} {getattr(error, 'doc', '')}", flush=True)
        return False
    print(
        f"{'ok  ' if right else 'FAIL'} {text}" + ("" if right else f"\n{outcome.err[-3000:]}"),
        flush=True,
    )
    return right


def main(parts: list[str]) -> int:
    together: list[Callable[[], Verdict]] = []
    if "frameworks" in parts:
        names = ["compile", "train", "jax", "triton", "cupy", "profile", "profile-first"]
        together += [partial(check_framework, name, []) for name in names]
        together += [partial(check_framework, name, LAPTOP) for name in ("train", "triton")]
        together += [
            partial(check_other_card, name, card)
            for name in ("train", "sort", "attention")
            for card in ("t4", "rtx 3060", "rtx 4090")
        ]
        together.append(partial(check_other_card, "tiles", "rtx 4090"))
        together.append(partial(check_other_card, "cache", "rtx 3060"))
        together.append(check_notebook)
    if "cases" in parts:
        old = [
            ([], f"faults12 {kind}", int(kind != "good"), codes) for kind, codes in FAULTS.items()
        ]
        together += [
            partial(check_case, *case) for case in CASES + old * program("faults12").exists()
        ]
        together += [check_allocations, check_properties]
    with ThreadPoolExecutor(14) as pool:
        list(pool.map(build, SOURCES))
        results = list(pool.map(report, together))
    results += [
        report(check)
        for part, check in (("cost", check_cost), ("memory", check_memory))
        if part in parts
    ]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main(sys.argv[2:] or ["cases", "frameworks", "cost", "memory"]))
