"""Real PyTorch, Triton and Numba. `scripts/test --pytorch` installs them and runs these."""

import os
from pathlib import Path

import pytest
from dry import GIB, dry

PREFIX = Path(os.environ["TORCH_PREFIX"])
SCRIPT = Path(__file__).parent / "programs/pytorch_cases.py"
CARDS = ["t4", "rtx 4090", "H100 80GB HBM3"]


def dry_python(gpus, *arguments, status=0, **variables):
    # conda-forge's Triton has one ptxas, and looks for a second under this name.
    variables |= {"TRITON_PTXAS_BLACKWELL_PATH": PREFIX / "bin/ptxas", "CONDA_PREFIX": PREFIX}
    return dry(gpus, PREFIX / "bin/python", "-B", SCRIPT, *arguments, status=status, **variables)


def line_of(comment):
    source = SCRIPT.read_text()
    return f"{SCRIPT}:{source[: source.index(comment)].count(chr(10)) + 1}"


@pytest.mark.parametrize("case", ["transformer", "convolution", "attention"])
def test_a_healthy_model_passes_on_each_architecture(case):
    outcome = dry_python(CARDS, case)
    assert outcome.verdicts() == ["ok"] * 3, outcome.results
    assert all(result["launches"] > 10 for result in outcome.results)


@pytest.mark.parametrize("case", ["lstm", "linear_algebra", "graph", "compiled"])
def test_other_parts_of_pytorch_pass(case):
    assert dry_python("rtx 3090", case)["verdict"] == "ok"


def test_skipped_libraries_and_the_first_read_are_listed():
    outcome = dry_python("rtx 3090", "convolution")
    assert outcome.mentions("cuDNN was skipped") and outcome.mentions(line_of("# first read"))


@pytest.mark.parametrize("allocator", ["", "expandable_segments:True", "backend:cudaMallocAsync"])
def test_a_model_that_does_not_fit_fails_with_each_allocator(allocator):
    outcome = dry_python(CARDS[:2], "weights", 20, status=1, PYTORCH_ALLOC_CONF=allocator)
    assert outcome.verdicts() == ["fails", "ok"]
    assert outcome.results[0]["findings"][0]["code"] == "global-memory/too-large"
    assert 20 * GIB <= outcome.results[1]["peak_memory"] < 20.1 * GIB


def test_tritons_own_refusal_is_named_with_its_line():
    outcome = dry_python(["t4", "rtx 3060"], "triton_matmul", 4, status=1)
    assert outcome.verdicts() == ["ok", "fails"]
    (finding,) = outcome.results[1]["findings"]
    assert (finding["requested"], finding["limit"]) == (147456, 101376)
    assert (finding["kernel"], finding["place"]) == ("matmul", line_of("# tiles"))


def test_numba_is_judged_through_the_driver():
    assert dry_python("t4", "numba_kernel", 1024)["verdict"] == "ok"
    assert dry_python("t4", "numba_kernel", 1025, status=1).codes() == ["block/too-many-threads"]
