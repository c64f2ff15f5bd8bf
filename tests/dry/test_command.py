"""`gpuprobe run --dry` as a command: several cards, its reports, and what it leaves behind."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from dry import CASES, GIB, GPUPROBE, PROGRAMS, dry
from harness import SOURCE, not_emulated, run

TOO_MUCH_FOR_A_T4 = [CASES, "shared", "98304"]
DRIVERS_SMI = PROGRAMS / "driver/nvidia-smi"


def test_the_results_keep_the_cards_order_and_the_contracts_fields():
    outcome = dry(["a100", "t4", "rtx 4090"], *TOO_MUCH_FOR_A_T4, status=1)
    assert outcome.verdicts() == ["ok", "fails", "ok"]
    assert "T4" in outcome.results[1]["gpu"]
    fields = {"gpu", "verdict", "findings", "unchecked", "launches", "peak_memory", "exit_status"}
    assert all(fields <= result.keys() for result in outcome.results)


@not_emulated("posix_spawn reports no error")
def test_a_folder_is_not_taken_for_a_program_without_permission(tmp_path):
    done = run(GPUPROBE, "run", "--dry", "--as", "t4", "--", tmp_path, status=2)
    assert "it is a folder" in done.stderr


def test_without_cuda_home_the_paths_tools_come_first(tmp_path):
    (tmp_path / "addr2line").write_text("#!/bin/sh\necho main; echo mine.cu:7\n")
    (tmp_path / "addr2line").chmod(0o755)
    words = [GPUPROBE, "run", "--dry", "--as", "t4", "--", *TOO_MUCH_FOR_A_T4]
    assert "from: mine.cu:7" in run(*words, status=1, CUDA_HOME="", PATH=tmp_path).stderr


def test_common_gives_one_table_with_each_failures_numbers():
    words = [GPUPROBE, "run", "--dry", "--as", "common", "--", *TOO_MUCH_FOR_A_T4]
    report = run(*words, status=1).stderr
    assert report.count("VERDICT") == 1 and report.count("error[shared-memory/too-large]") == 1
    for part in ("staged", "98304 bytes", "65536 bytes", "fix:", "cases.cu:", "PEAK MEMORY"):
        assert part in report


@pytest.mark.parametrize(
    ("case", "runs"), [(["healthy"], 2), (["properties"], 3), (["allocate", "7000"], 3)]
)
def test_cards_share_a_run_only_if_they_must_behave_alike(tmp_path, case, runs):
    script = f'echo >>{tmp_path}/runs; exec "$@"'
    cards = ["rtx 3060 laptop", "rtx 3090", "t4"]
    outcome = dry(cards, "sh", "-c", script, "sh", CASES, *case, status=int("allocate" in case))
    assert len((tmp_path / "runs").read_text()) == runs
    assert outcome.verdicts()[1:] == ["ok", "ok"]


@pytest.mark.parametrize(("shared", "verdict"), [("1024", "ok"), ("98304", "fails")])
@pytest.mark.parametrize(
    ("smi", "path"),
    [("nvidia-smi", PROGRAMS), ("nvidia-smi", DRIVERS_SMI.parent), (DRIVERS_SMI, PROGRAMS)],
    ids=["not installed", "on PATH", "by its full path"],
)
def test_a_program_that_falls_back_without_nvidia_smi_is_unknown(smi, path, shared, verdict):
    def run_after(query, status):
        script = f'"{smi}" --query-gpu={query} --format=csv; exec "$@"'
        command = ["/bin/sh", "-c", script, "sh", CASES, "shared", shared]
        return dry("t4", *command, status=status, PATH=str(path))

    chosen = run_after("memory.total", 0)
    assert chosen["verdict"] == "unknown" and chosen.mentions("nvidia-smi is not modelled")
    assert not chosen.mentions("each process")
    assert run_after("clocks.max.sm", int(verdict == "fails"))["verdict"] == verdict


def test_nvml_describes_the_pretended_card(tmp_path):
    program = shutil.copy(DRIVERS_SMI, tmp_path / "asks_nvml")
    assert 14 * GIB < int(dry("t4", program).printed) <= 16 * GIB


@pytest.mark.parametrize(
    ("question", "verdict"),
    [("nvmlDeviceGetArchitecture", "unknown"), ("nvmlDeviceGetEnforcedPowerLimit", "ok")],
)
def test_only_a_sensor_of_nvml_may_go_unanswered(tmp_path, question, verdict):
    program = shutil.copy(DRIVERS_SMI, tmp_path / "asks_nvml")
    outcome = dry("t4", "/bin/sh", "-c", '"$0" "$1"; exec "$2" shared 0', program, question, CASES)
    assert outcome["verdict"] == verdict and outcome.printed.startswith("no answer")
    assert outcome.mentions(f"{question} is not modelled") == (verdict == "unknown")


@not_emulated("there is no static runtime to link")
def test_a_static_runtime_exits_2_with_the_flag():
    done = run(GPUPROBE, "run", "--dry", "--as", "t4", "--", PROGRAMS / "static_runtime", status=2)
    assert "-cudart shared" in done.stderr and "CMAKE_CUDA_RUNTIME_LIBRARY=Shared" in done.stderr
    assert "?" not in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--dry", "--", "true"], "--as"),
        pytest.param(
            ["--dry", "--as", "t4", "--", "no-such-program"],
            "cannot run",
            marks=not_emulated("posix_spawn reports no error"),
        ),
        (["--dry", "--as", "t4", "--repair", "--", "true"], "--repair"),
        (["--dry", "--as", "t4", "--timeout", "0", "--", "true"], "--timeout"),
        (["--timeout", "5", "--", "true"], "--dry"),
    ],
)
def test_a_slip_gets_a_clear_error(words, message):
    assert message in run(GPUPROBE, "run", *words, status=2).stderr


def test_a_command_that_never_starts_cuda_is_unknown():
    outcome = dry("t4", "true")
    assert outcome["verdict"] == "unknown" and outcome.mentions("did not start CUDA")


def test_a_failure_outside_the_stand_ins_is_not_blamed_on_the_card():
    script = "echo 'CUDA driver version is insufficient for CUDA runtime version' >&2; exit 1"
    outcome = dry("t4", "sh", "-c", script)
    assert (outcome["verdict"], outcome["findings"]) == ("unknown", [])


def test_a_program_that_refuses_by_itself_is_explained():
    log = (
        '  File "train.py", line 7, in <module>\n'
        "triton.runtime.errors.OutOfResources: out of resource: shared memory, "
        "Required: 147456, Hardware limit: 101376."
    )
    script = f"{CASES} healthy; echo '{log}' >&2; exit 1"
    (finding,) = dry("rtx 3060", "sh", "-c", script, status=1)["findings"]
    assert (finding["requested"], finding["limit"]) == (147456, 101376)
    assert finding["place"] == "train.py:7"
    assert dry("rtx 3060", "sh", "-c", script.replace("healthy", "read"))["verdict"] == "unknown"


def test_only_a_decided_runs_launches_are_stored():
    dry("t4", CASES, "shared", 65537, status=1)
    dry("rtx 3060", CASES, "verify")
    listed = json.loads(run(GPUPROBE, "call", "List", '{"kind": "launch"}').stdout)["records"]
    assert [(r["launch"]["gpu"], r["launch"]["verdict"]) for r in listed] == [("Tesla T4", "fails")]


def test_a_recording_gives_check_the_same_answer(tmp_path):
    recording = tmp_path / "launches.jsonl"
    dry("t4", *TOO_MUCH_FOR_A_T4, options=["--record", recording], status=1)
    (line,) = [json.loads(line) for line in recording.read_text().splitlines()]
    assert (line["dynamic_shared"], line["block"]) == (98304, [128, 1, 1])
    checked = run(GPUPROBE, "check", CASES, "--launches", recording, "--gpu", "t4", status=1)
    assert "shared-memory/too-large" in checked.stdout


@pytest.mark.parametrize("form", ["--json", "--sarif"])
def test_a_baseline_accepts_only_the_failures_that_it_holds(tmp_path, form):
    done = run(GPUPROBE, "run", "--dry", "--as", "t4", form, "--", *TOO_MUCH_FOR_A_T4, status=1)
    baseline = tmp_path / "baseline"
    baseline.write_text(done.stderr.splitlines()[-1] if form == "--json" else done.stdout)
    accepting = ["--baseline", baseline]
    assert dry("t4", *TOO_MUCH_FOR_A_T4, options=accepting).codes() == []
    dry("t4", CASES, "block", 1024, options=accepting, status=1)
    dry("rtx 2080 ti", *TOO_MUCH_FOR_A_T4, options=accepting, status=1)


def test_sarif_points_at_the_launchs_line(tmp_path):
    dry("t4", *TOO_MUCH_FOR_A_T4, options=["--sarif", tmp_path / "out.sarif"], status=1)
    result = json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"][0]
    place = result["locations"][0]["physicalLocation"]
    assert result["ruleId"] == "shared-memory/too-large"
    assert (
        place["artifactLocation"]["uri"].endswith("cases.cu") and place["region"]["startLine"] > 1
    )


def test_the_users_caches_are_untouched_and_no_tuning_is_kept(tmp_path, home):
    names = ["TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "CUDA_CACHE_PATH"]
    script = "".join(f'mkdir -p "${name}/key"; touch "${name}/key/k.cubin"; ' for name in names)
    script += (
        'touch "$TRITON_CACHE_DIR/key/k.autotune.json" "$TORCHINDUCTOR_CACHE_DIR/k.best_config"'
    )
    outcome = dry("t4", "sh", "-ec", script, TMPDIR=tmp_path, **dict.fromkeys(names, tmp_path))
    assert outcome["exit_status"] == 0 and list(tmp_path.iterdir()) == []
    assert [file.name for file in home.rglob("k.*")] == ["k.cubin"] * 2


def test_an_interrupt_ends_every_run_and_leaves_nothing(tmp_path):
    (tmp_path / "temporary").mkdir()
    script = f"sleep 60 & echo $! >{tmp_path}/pid.new; mv {tmp_path}/pid.new {tmp_path}/pid; wait"
    words = [GPUPROBE, "run", "--dry", "--as", "t4", "--", "sh", "-c", script]
    with subprocess.Popen(words, env=os.environ | {"TMPDIR": f"{tmp_path}/temporary"}) as command:
        while not (tmp_path / "pid").exists():
            assert command.poll() is None
            time.sleep(0.01)
        command.send_signal(signal.SIGTERM)
        assert command.wait() == -signal.SIGTERM
    assert list((tmp_path / "temporary").iterdir()) == []
    command_line = Path(f"/proc/{(tmp_path / 'pid').read_text().strip()}/cmdline")
    deadline = time.monotonic() + 10
    while command_line.exists() and command_line.read_bytes():
        assert time.monotonic() < deadline


def test_the_cmake_function_adds_a_dry_run_as_a_test(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.22)
        project(app LANGUAGES NONE)
        include({SOURCE}/cmake/GpuprobeCheck.cmake)
        enable_testing()
        add_executable(app IMPORTED)
        set_target_properties(app PROPERTIES IMPORTED_LOCATION {CASES})
        gpuprobe_add_dry_run(app NAME fits GPUS a100 "rtx 3060" ARGS shared 98304 STRICT)
        gpuprobe_add_dry_run(app NAME too_large GPUS t4 ARGS shared 98304 TIMEOUT 60)"""
    )
    run("cmake", "-S", tmp_path, "-B", tmp_path / "b", f"-DGPUPROBE_EXECUTABLE={GPUPROBE}")
    run("ctest", "--test-dir", tmp_path / "b", "-R", "fits", "--no-tests=error")
    failed = run("ctest", "--test-dir", tmp_path / "b", "-V", "-R", "too_large", status=8)
    assert "shared-memory/too-large" in failed.stdout
