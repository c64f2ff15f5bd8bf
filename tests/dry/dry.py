"""Runs a command dry, and reads the report."""

import json
from dataclasses import dataclass

import pytest
from harness import BUILD, run

GPUPROBE = BUILD / "bin/gpuprobe"
PROGRAMS = BUILD / "test-kernels/dry"
CASES = PROGRAMS / "cases"
GIB = 1 << 30


@dataclass
class Outcome:
    results: list[dict]
    printed: str

    def __getitem__(self, key):
        (only,) = self.results
        return only[key]

    def codes(self, severity="error"):
        return [f["code"] for f in self["findings"] if f["severity"] == severity]

    def mentions(self, text):
        return any(text in line for line in self["unchecked"])

    def verdicts(self):
        return [result["verdict"] for result in self.results]


def dry(gpus, *command, status=0, options=(), stdin="", **variables):
    """`gpus` is one name or a list. `status` is the one that gpuprobe must exit with."""
    cards = [word for gpu in ([gpus] if isinstance(gpus, str) else gpus) for word in ("--as", gpu)]
    words = [GPUPROBE, "run", "--dry", "--json", *cards, *options, "--", *command]
    done = run(*map(str, words), status=status, stdin=stdin, **variables)
    return Outcome(json.loads(done.stderr.splitlines()[-1])["results"], done.stdout)


def cases_of(runtime):
    program = CASES if runtime == 13 else PROGRAMS / "cases_12"
    return program if program.exists() else pytest.skip("CUDA 12 is not installed")
