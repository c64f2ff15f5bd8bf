"""Each input, at or past its limit in docs/limits.md, under caps on memory and processor time."""

import gzip
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
from crafted import (
    MIB,
    PTX,
    cache,
    fatbin,
    fatbins_within_each_other,
    image,
    kernels,
    padded_image,
    request,
    wheel,
)
from harness import BUILD, EMULATED, serving

CHECK = "check in --gpu t4"
LINES = "check --registers 32 --gpu t4 --launches in"
REPLAY = "tune --replay in"
FIT = "fit in --gpu t4"
CATALOGS = [{"name": "all"}] * 5
KERNEL = {"name": "k", "arch": "sm_80", "image": "cubin", "registers": 32}
ONE_VALUE = [{"name": "a", "values": [1]}]
WIDE_SPEC = {"name": "s", "parameters": [{"name": "a", "min": 1, "max": 16_000_000}]}
ARRAYS = b".func f(){" + b".shared .b8 a[1];" * 50_000 + b"ret;}"

Content = Callable[[], bytes]

# The arguments, the content of the file "in" and of standard input, and what the line must say.
REFUSED: dict[str, tuple[str, Content, str]] = {
    "an endless spec": ("fit /dev/zero", bytes, "limit of 256 KiB"),
    "an endless listing": ("show /dev/zero", bytes, "larger than the limit"),
    "an endless request": ("call Status - </dev/zero", bytes, "limit of 256 MiB"),
    "an endless binary": ("inspect /dev/zero", bytes, "is a device"),
    "too many kernels": (CHECK, lambda: PTX + kernels(250_001), "limit of 250000 functions"),
    "too many arrays": (CHECK, lambda: PTX + b".shared;" * 250_001, "250000 shared variables"),
    "too many parameters": (
        CHECK,
        lambda: PTX + b".entry k(" + b"," * 40_000 + b"){}",
        "32768 parameters",
    ),
    "an endless name": (CHECK, lambda: PTX + kernels(1, name=lambda _: b"k" * MIB), "64 KiB"),
    "kernels times arrays": (
        CHECK,
        lambda: PTX + ARRAYS + kernels(5000, b"call f;"),
        "limit of 100000000 steps",
    ),
    "kernels times targets": (
        CHECK,
        lambda: fatbin(image(PTX + kernels(20_000)), *(image(PTX, sm) for sm in range(100, 999))),
        "more memory than the limit of 256 MiB",
    ),
    "an image of spaces": (CHECK, lambda: fatbin(padded_image(500)), "unpacks past the limit"),
    "a wheel of them": (
        CHECK,
        lambda: wheel(fatbin(padded_image(120)), 300, ".fatbin"),
        "unpacks past the limit",
    ),
    "wheels of wheels": (
        CHECK,
        lambda: wheel(wheel(PTX + b" " * 16 * MIB, 1, ".ptx"), 300, ".whl"),
        "unpacks past the limit",
    ),
    "fatbins within each other": (CHECK, lambda: fatbins_within_each_other(50_000), "overlap"),
    "deep lists in a spec": (FIT, lambda: b"a=" + b"[" * 200_000, "depth of 16"),
    "deep keys in a spec": (
        FIT,
        lambda: b"a=" + (b"{" + b"a." * 199 + b"a=[\n") * 125 + b"]}" * 125,
        "depth of 16",
    ),
    "a wide spec": (FIT, lambda: b"[parameters]\na={min=0,max=16777216}", "limit of 16777216"),
    "a deep baseline": (f"{LINES} --baseline in", lambda: b"[" * MIB, "100 deep"),
    "a deep cache": (REPLAY, lambda: cache(b'"1":' + b"[" * MIB), "32 deep"),
    "an endless entry": (REPLAY, lambda: cache(b'"1":[' + b"0," * 9 * MIB + b"0]"), "16 MiB"),
    "too many entries": ("import in", lambda: cache(b'"":0,' * 1_000_001), "limit of 1000000"),
    "a name for each record": (
        "import in",
        lambda: cache(b'"1":{"a":1,"time":1}', kernel=b"k" * 1025),
        "limit of 1024 characters",
    ),
    "a number past 64 bits": ("check --block 1e99999", bytes, "64 bits"),
    "the catalog over and over": ("devices" + " --gpu all" * 900, bytes, "limit of 10000 GPUs"),
    "too many names": (
        "call Devices -",
        lambda: request(
            gpus=[
                {"name": f"nvidia{' ' * (i % 40 + 1)}tesla{' ' * (i // 40 + 1)}t4"}
                for i in range(1001)
            ]
        ),
        "1000 different names",
    ),
    "too many listings": (
        "call Devices -",
        lambda: request(gpus=[{"listing": "a" * 4 * MIB}] * 5),
        "limit of 16 MiB",
    ),
    "too many listed GPUs": (
        "call Import -",
        lambda: request(
            files=[{"text": "index, name\n" + "".join(f"{i}, Tesla T4\n" for i in range(1000))}]
            * 201
        ),
        "at most 200000 GPUs",
    ),
    "a GPU's long name": (
        "call Devices -",
        lambda: request(gpus=[{"profile": {"name": "a" * 257}}]),
        "limit of 256 characters",
    ),
    "a GPU's many notes": (
        "call Put -",
        lambda: request(records=[{"device": {"notes": [""] * 5000}}]),
        "limit of 64 KiB",
    ),
    "images times GPUs in Suggest": (
        "call Suggest -",
        lambda: request(gpus=CATALOGS, kernels=[KERNEL] * 5000),
        "limit of 2 GiB",
    ),
    "images times GPUs in Occupancy": (
        "call Occupancy -",
        lambda: request(gpus=CATALOGS[:1], kernels=[KERNEL] * 20_000, launch={"block": 32}),
        "limit of 2 GiB",
    ),
    "images times GPUs in Explain": (
        "call Explain -",
        lambda: request(gpus=CATALOGS, kernels=[KERNEL] * 5000, log="701"),
        "limit of 2 GiB",
    ),
    "a name times GPUs in Fit": (
        "call Fit -",
        lambda: request(
            gpus=CATALOGS,
            spec={"parameters": ONE_VALUE, "kernel": {"images": [KERNEL | {"name": "k" * MIB}]}},
        ),
        "limit of 512 MiB",
    ),
    "empty objects": ("call Devices -", lambda: request(gpus=[{}] * 200_000), "decodes to"),
    "empty records": (
        "import in",
        lambda: request(gpuprobe_export=1, records=[{}] * 1_000_001),
        "1000000 records",
    ),
    "an endless launch": (LINES, lambda: request(kernel="k" * MIB), "limit of 1 MiB"),
    "GPUs times findings in a baseline": (
        f"{LINES} --baseline in",
        lambda: request(
            results=[{"gpu": list(range(9999)), "findings": [{"code": i} for i in range(9999)]}]
        ),
        "not the output of",
    ),
    "too many results": (
        "call Check -",
        lambda: request(gpus=CATALOGS, kernels=[KERNEL], launches=[{}] * 1000),
        "limit is 1000000",
    ),
    "images times GPUs in Check": (
        "call Check -",
        lambda: request(gpus=CATALOGS, kernels=[KERNEL] * 20_000, launches=[{}]),
        "limit of 20000000",
    ),
    "a name times GPUs in Check": (
        "call Check -",
        lambda: request(gpus=CATALOGS, kernels=[KERNEL | {"name": "k" * MIB}], launches=[{}]),
        "limit of 256 MiB",
    ),
    "too many pointers": (
        "call Check -",
        lambda: request(gpus=CATALOGS, kernels=[KERNEL], launches=[{"pointers": [{}] * 4097}]),
        "4096 pointers",
    ),
    "many wide specs": (
        "call Put -",
        lambda: request(records=[{"spec": WIDE_SPEC}] * 1000),
        "store fewer at once",
    ),
}

# The same, with a part of the answer.
ANSWERED: dict[str, tuple[str, Content, str]] = {
    "the longest name": ("inspect in", lambda: PTX + kernels(1, name=lambda _: b"k" * 65536), "kk"),
    "a log of one line": ("explain", lambda: b"1" * 32 * MIB + b" CUDA error 701", "registers"),
    "a log of escapes": ("explain", lambda: b"\x1b]" * 8 * MIB + b"\nCUDA error 701", "registers"),
    "one model over and over": ("devices" + " --gpu 3060" * 10_000, bytes, "RTX 3060"),
    "many entries": (
        REPLAY,
        lambda: cache(b",".join(b'"%d":{"a":%d,"time":1}' % (i, i) for i in range(100_000))),
        "of 100000 candidates",
    ),
}


def capped(folder: Path, arguments: str, mebibytes: int = 2048) -> subprocess.CompletedProcess[str]:
    program = BUILD / "bin/gpuprobe"
    seconds = 60 if EMULATED else 10
    script = f"ulimit -v {mebibytes << 10} -t {seconds} -c 0; exec <in '{program}' {arguments}"
    return subprocess.run(
        ["bash", "-c", script], cwd=folder, capture_output=True, text=True, timeout=120
    )


@pytest.mark.parametrize("case", REFUSED)
def test_past_a_limit_one_line_names_it(case: str, home: Path) -> None:
    arguments, content, limit = REFUSED[case]
    (home / "in").write_bytes(content())
    done = capped(home, arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert limit in done.stderr


@pytest.mark.parametrize("case", ANSWERED)
def test_a_large_input_within_its_limit_is_answered(case: str, home: Path) -> None:
    arguments, content, part = ANSWERED[case]
    (home / "in").write_bytes(content())
    done = capped(home, arguments)
    assert done.returncode == 0, done.stderr
    assert part in done.stdout


def test_running_out_of_memory_on_any_thread_is_one_line(home: Path) -> None:
    (home / "in").write_bytes(fatbin(padded_image(700)) * 2 + bytes(8 * MIB))
    done = capped(home, CHECK, mebibytes=600)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "out of memory" in done.stderr


def test_a_gzipped_file_is_held_to_the_limit_of_its_text(home: Path) -> None:
    (home / "in").touch()
    (home / "in.gz").write_bytes(gzip.compress(bytes(MIB)) * 513)
    assert "unpacks past the limit of 512 MiB" in capped(home, "tune --replay in.gz").stderr


def test_a_pipe_beside_a_kernel_is_not_waited_for(home: Path) -> None:
    (home / "in").touch()
    (home / "k.ptx").write_bytes(PTX + kernels(1))
    os.mkfifo(home / "k.json")
    assert "k0" in capped(home, "inspect k.ptx").stdout


def test_thousands_of_names_are_found_among_thousands_of_kernels(home: Path) -> None:
    (home / "many.ptx").write_bytes(PTX + kernels(30_000, name=lambda i: b"_Z6k%05dPf" % i))
    line = '{"kernel": "k%05d", "grid": 1, "block": 1, "resources": {"registers": 8}}\n'
    (home / "in").write_text("".join(line % i for i in range(20_000, 40_000)))
    done = capped(home, "check many.ptx --gpu sm_80 --launches in --json")
    assert done.stdout.count('"compute_80"') == 10_000


def test_the_best_of_many_measurements_is_found_among_many_bans(home: Path) -> None:
    entry = b'"%d":{"a":%d,"b":%d,"time":%s}'
    times = (b'"failed"' if i % 2 == 0 else b"%d" % (i + 1) for i in range(40_000))
    entries = b",".join(entry % (i, i // 200, i % 200, time) for i, time in enumerate(times))
    (home / "in").write_bytes(cache(entries).replace(b'["a"]', b'["a","b"]'))
    assert capped(home, "import in --gpu t4").returncode == 0
    assert capped(home, "params get k --gpu t4 --flags").stdout == "-Da=0 -Db=1\n"


def test_the_daemon_refuses_a_short_protobuf_message_of_many_objects(home: Path) -> None:
    (home / "in").write_bytes(request(gpus=[{"name": "0"}] * 150_000))
    with serving(home / "gpuprobe.sock", BUILD / "bin/gpuprobed", "--http", "127.0.0.1:0"):
        assert "DevicesRequest: gpus " in capped(home, "call Devices -").stderr
        assert capped(home, "show t4").returncode == 0
