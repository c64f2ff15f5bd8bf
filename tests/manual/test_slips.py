"""What people type by mistake does what they meant, or says what to type."""

import json
from pathlib import Path

import pytest
from harness import BUILD, CUBIN, HVM, SOURCE, run

GPUPROBE = BUILD / "bin/gpuprobe"
H100S = ["H100 PCIe", "H100 80GB HBM3", "H100 NVL"]


def values_on(gpu: str) -> dict[str, int]:
    answer = run(GPUPROBE, "params", "get", "hvm.evaluator", "--gpu", gpu, "--json").stdout
    return dict(json.loads(answer)["results"][0]["values"])


def test_a_ban_and_its_removal_cover_every_variant_of_a_loose_name() -> None:
    run(GPUPROBE, "params", "add", HVM)
    said = run(GPUPROBE, "params", "ban", "hvm.evaluator", "L=8192", "--gpu", "h100").stdout
    assert all(name in said for name in H100S)
    assert [values_on(gpu)["L"] for gpu in [*H100S, "h200"]] == [8064, 8064, 8064, 8192]
    run(GPUPROBE, "params", "remove", "hvm.evaluator", "--gpu", "h100")
    assert [values_on(gpu)["L"] for gpu in H100S] == [8192] * 3


def test_a_pin_for_a_loose_name_leaves_other_models_alone() -> None:
    run(GPUPROBE, "params", "add", HVM)
    run(GPUPROBE, "params", "pin", "hvm.evaluator", "L=2048", "G=2**26", "--gpu", "3060")
    cards = ["3060 8gb", "3060 12gb", "3060 ti", "3060 laptop"]
    assert [values_on(gpu)["L"] for gpu in cards] == [2048, 2048, 8192, 8192]


def test_times_are_not_filed_under_a_guessed_variant() -> None:
    said = run(GPUPROBE, "tune", SOURCE / "examples/tune/command.toml", "--gpu=h100", status=2)
    assert all(name in said.stderr for name in H100S)


def test_removing_a_kernels_pin_by_its_file_says_how() -> None:
    assert "without its file" in run(GPUPROBE, "params", "remove", CUBIN, "plain", status=2).stderr


@pytest.mark.parametrize(
    "words", ["1080 ti", "geforce gtx 1080 ti", "--gpu 1080ti", "gtx1080 ti"], ids=str
)
def test_show_takes_a_name_without_quotes(words: str) -> None:
    shown = json.loads(run(GPUPROBE, "show", *words.split(), "--json").stdout)
    assert shown["name"] == "NVIDIA GeForce GTX 1080 Ti"


def test_show_still_compares_two_cards_whose_names_would_make_one() -> None:
    shown = json.loads(run(GPUPROBE, "show", "3060", "3060ti", "--json").stdout)
    assert [gpu["name"][-4:] for gpu in shown["devices"]] == ["3060", "0 Ti"]
    assert "in quotes" in run(GPUPROBE, "show", "1080", "ti", "t4", status=2).stderr


def test_explain_reads_every_log_that_it_is_given(home: Path) -> None:
    (home / "out.log").write_text("Device 0: Tesla T4, compute capability 7.5\n")
    (home / "err.log").write_text("CUDA error: too many resources requested for launch")
    answer = json.loads(run(GPUPROBE, "explain", *home.glob("*.log"), "--json").stdout)
    assert (answer["gpu"], answer["causes"][0]["kind"]) == ("Tesla T4", "registers")
    assert "typo.log" in run(GPUPROBE, "explain", home / "err.log", "typo.log", status=2).stderr


def test_explain_does_not_take_a_program_for_a_log() -> None:
    assert "not text" in run(GPUPROBE, "explain", CUBIN, status=2).stderr


def test_a_log_with_no_known_failure_gets_a_next_step() -> None:
    assert "gpuprobe run -- COMMAND" in run(GPUPROBE, "explain", stdin="all is well\n").stdout


@pytest.mark.parametrize(
    ("word", "advice"),
    [("tmp", "write ./tmp"), ("echo hi", "leave out the quotes"), ("A=1", "use env")],
)
def test_run_says_how_to_write_a_command_that_cannot_start(word: str, advice: str) -> None:
    assert advice in run(GPUPROBE, "run", "--", word, status=2).stderr


def test_run_says_that_a_script_needs_python(home: Path) -> None:
    (home / "train.py").touch()
    assert "write python" in run(GPUPROBE, "run", "--", home / "train.py", status=2).stderr


def test_emit_takes_its_header_before_the_spec_too(home: Path) -> None:
    run(GPUPROBE, "fit", "--emit", home / "fit.h", HVM)
    assert (home / "fit.h").read_text() == run(GPUPROBE, "fit", HVM, "--emit").stdout


def test_fit_tells_its_limits_from_failures() -> None:
    said = run(GPUPROBE, "fit", HVM, "--gpu=t4").stdout
    assert "one step more is not safe: shared-memory/" in said
    unbuilt = run(GPUPROBE, "fit", SOURCE / "examples/tune/matmul.toml", "--gpu=t4").stdout
    assert "more BLOCK_Y may launch" in unbuilt


def test_doctor_blames_the_variable_that_hides_the_gpus(home: Path) -> None:
    (home / "driver.txt").write_text("gpus 0\n")
    report = run(
        GPUPROBE,
        "doctor",
        status=1,
        LD_LIBRARY_PATH=BUILD / "stand-in",
        STAND_IN_SETTINGS=home / "driver.txt",
        CUDA_VISIBLE_DEVICES="",
    ).stdout
    assert "fix: unset CUDA_VISIBLE_DEVICES" in report and "```" not in report


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("explain invalid argument --gpu 1080 ti", '--gpu "1080 ti"'),
        ("check --block 32 --gpu NVIDIA GeForce RTX 3060 Ti", '"NVIDIA GeForce RTX 3060 Ti"'),
        ("run --as 3060 laptop -- true", '--as "3060 laptop"'),
        ("check --block 32 --gpu 86", "write sm_86"),
        ("check --block 32 --gpu compute_86", "write sm_86"),
        ("check --block 32 --gpu t4,a100", "repeat --gpu"),
        ("check --block 32 --gpu radeon", "devices --gpu all"),
        ("layout float[32]", "TYPE:COUNT"),
    ],
)
def test_a_slip_in_an_argument_says_what_to_write(words: str, advice: str) -> None:
    assert advice in run(GPUPROBE, *words.split(), status=2).stderr


def test_a_word_after_a_gpu_that_names_no_card_with_it_is_its_own() -> None:
    assert "Tesla T4" in run(GPUPROBE, "explain", "--gpu", "t4", "invalid", "argument").stdout


def test_run_leaves_the_commands_options_to_it() -> None:
    said = run(GPUPROBE, "run", "--strict", "echo", "--json", "--as", "1080", "ti", "--", "[1,2]")
    assert said.stdout == "--json --as 1080 ti -- [1,2]\n"


def test_dimensions_may_be_pasted_with_their_brackets() -> None:
    for block in ("(32, 33)", "[32,33]"):
        assert "1056" in run(GPUPROBE, "check", "--block", block, "--gpu=t4", status=1).stdout


def test_source_code_is_told_from_a_binary() -> None:
    said = run(GPUPROBE, "check", SOURCE / "examples/app.cu", "--gpu=t4", status=2)
    assert "compile it" in said.stderr


@pytest.mark.parametrize(
    ("value", "advice"), [("T*T", "in quotes"), ("4*T", "in quotes"), ('"T, T"', "as a list")]
)
def test_a_slip_in_a_spec_says_what_to_write(home: Path, value: str, advice: str) -> None:
    (home / "a.toml").write_text(f'name = "a"\n[parameters]\nT = [8]\n[launch]\nblock = {value}\n')
    assert advice in run(GPUPROBE, "fit", home / "a.toml", "--gpu=t4", status=2).stderr


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("ImportError: libcudart.so.11.0: cannot open shared object file", "toolchain"),
        ("OSError: libcuda.so.1: cannot open shared object file", "driver-too-old"),
        ("AssertionError: Torch not compiled with CUDA enabled", "toolchain"),
    ],
)
def test_a_broken_installation_is_explained(log: str, kind: str) -> None:
    answer = json.loads(run(GPUPROBE, "explain", "--json", stdin=log).stdout)
    assert [cause["kind"] for cause in answer["causes"]] == [kind]


def test_a_log_of_a_guarded_run_is_not_sent_to_the_same_run_again() -> None:
    log = "error[shared-memory/needs-opt-in]: needs an opt-in\nCUDA error: invalid argument\n"
    answer = json.loads(run(GPUPROBE, "explain", "--json", stdin=log).stdout)
    assert answer["next_steps"] == ["gpuprobe run --repair -- COMMAND"]
