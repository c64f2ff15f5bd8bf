"""Kernels write nothing in a dry run, and no verdict may rest on what they would have written."""

import sys

import pytest
from dry import CASES, GIB, PROGRAMS, dry
from harness import EMULATED, SOURCE, not_emulated


def test_what_no_kernel_can_reach_is_read_back_whole():
    outcome = dry("t4", CASES, "untouched-data")
    assert outcome["verdict"] == "ok", outcome.printed
    assert not outcome.mentions("first read")


def test_the_first_read_is_named_with_its_line():
    outcome = dry("t4", CASES, "read")
    source = (SOURCE / "tests/dry/programs/cases.cu").read_text()
    line = source[: source.index("// read_int")].count("\n") + 1
    assert outcome["verdict"] == "ok"
    assert outcome.mentions("first read by cudaMemcpy at ") and outcome.mentions(f"cases.cu:{line}")


@pytest.mark.parametrize("case", ["read-through-table", "read-variable"])
def test_a_kernel_reaches_more_than_its_arguments(case):
    assert dry("t4", CASES, case).mentions("a kernel may have written")


@pytest.mark.parametrize(
    ("case", "code"),
    [
        ("grid-from-data", "grid/empty"),
        ("read-managed", "grid/empty"),
        ("timed-growth", "grid/too-large"),
    ],
)
def test_a_refusal_that_may_follow_from_made_up_values_is_unknown(case, code):
    outcome = dry("t4", CASES, case)
    assert (outcome["verdict"], outcome.codes(), outcome.codes("warning")) == (
        "unknown",
        [],
        [code],
    )


def test_a_refusal_before_the_first_read_stands():
    assert dry("t4", CASES, "refused-then-read", status=1)["verdict"] == "fails"


def test_a_failed_check_of_results_is_unknown_and_only_strict_exits_1():
    outcome = dry("t4", CASES, "verify")
    assert (outcome["verdict"], outcome["exit_status"]) == ("unknown", 3)
    assert dry("t4", CASES, "verify", options=["--strict"], status=1)["verdict"] == "unknown"


def test_a_loop_that_waits_for_data_is_stopped():
    outcome = dry("t4", CASES, "converge", options=["--timeout", "1"])
    assert outcome["verdict"] == "unknown"
    assert outcome.mentions("timeout") and outcome.mentions("first read")


def test_a_program_that_repeats_a_refused_launch_is_stopped_at_once():
    outcome = dry("t4", CASES, "ignore-forever", status=1)
    assert outcome.mentions("ignored 10000 failed calls") and not outcome.mentions("timeout")


def test_a_call_that_is_not_modelled_fails_and_is_named():
    outcome = dry("t4", CASES, "not-modelled")
    assert (outcome["verdict"], outcome.printed) == ("unknown", "cudaErrorNotSupported\n")
    assert outcome.mentions("cudaIpcGetMemHandle is not modelled")


@not_emulated("this Python is for another processor")
@pytest.mark.parametrize(
    "name", ["cuGLGetDevices_v2", "cuGraphicsEGLRegisterImage", "cuVDPAUGetDevice"]
)
def test_the_drivers_graphics_calls_are_named_too(name):
    script = f"import ctypes; print(ctypes.CDLL('libcuda.so.1').{name}())"
    outcome = dry("t4", sys.executable, "-c", script)
    assert (outcome["verdict"], outcome.printed) == ("unknown", "801\n")
    assert outcome.mentions(f"{name} is not modelled")


def test_a_large_model_takes_little_host_memory_and_its_data_is_not_trusted():
    outcome = dry("H100 80GB HBM3", CASES, "large-model", 70 * 1024)
    assert outcome["peak_memory"] >= 70 * GIB
    # qemu-user keeps a table of every page that a program maps.
    assert int(outcome.printed.split()[1]) * 1024 < (GIB if EMULATED else GIB / 2)
    assert outcome.mentions("too large to keep")


def test_a_library_is_skipped_and_listed():
    outcome = dry("t4", PROGRAMS / "uses_blas", "scale")
    assert (outcome["verdict"], outcome.printed) == ("ok", "0 -1\n")
    assert outcome.mentions("cuBLAS was skipped") and not outcome.mentions("first read")


@pytest.mark.parametrize("call", ["dot", "read"])
def test_a_librarys_result_is_set_and_counts_as_a_read(call):
    outcome = dry("t4", PROGRAMS / "uses_blas", call)
    assert outcome.printed == "0 0\n" and outcome.mentions("first read")


def test_an_unknown_library_call_never_succeeds():
    outcome = dry("t4", PROGRAMS / "uses_blas", "future")
    assert (outcome["verdict"], outcome.printed) == ("unknown", "15 -1\n")
    assert outcome.mentions("cublasOfTheFuture is not modelled")
