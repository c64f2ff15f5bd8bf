"""`check` and `doctor` on environments, made of libraries whose modules have chosen targets."""

import functools
import io
import json
import re
import shutil
import struct
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import pytest
from harness import BUILD, run, tool

GPUPROBE = BUILD / "bin/gpuprobe"
SITE = "lib/python3.12/site-packages"
GENERAL = "sm_75 sm_80 sm_90"
Files = dict[str, bytes]


def toolkit() -> str:
    return re.findall(r"release (\d+\.\d+)", run(tool("nvcc"), "--version").stdout)[0]


@functools.cache
def image(kernel: str, target: str) -> bytes:
    """A cubin or PTX with one kernel, or with none if the name is empty."""
    architecture = "sm_" + target.split("_")[1]
    ptx = f".version 8.7\n.target {architecture}\n.address_size 64\n"
    if kernel:
        ptx += f".visible .entry {kernel}() {{ bar.sync 0; ret; }}\n"
    if target.startswith("compute"):
        return ptx.encode()
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder, "k.ptx"), Path(folder, "k.cubin")
        source.write_text(ptx)
        run(
            Path(tool("nvcc")).resolve().with_name("ptxas"),
            "-arch",
            architecture,
            source,
            "-o",
            cubin,
        )
        return cubin.read_bytes()


def fatbin(kernel: str, targets: str, padding: int) -> bytes:
    entries = b""
    for marked in targets.split():
        target = marked.lstrip("-")
        payload = image(kernel if target == marked else "", target) + bytes(padding)
        payload += bytes(-len(payload) % 8)
        kind = 1 if target.startswith("compute") else 2
        sm = int(target.split("_")[1].rstrip("a"))
        flags = 0x100000 if target.endswith("a") else 0
        fields = (kind, 0x101, 64, len(payload), 0, 0, 7, 8, sm, 0, 0, flags, 0, 0)
        entries += struct.pack("<HHIQIIHHIIIQQQ", *fields) + payload
        padding = 0
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def library(*modules: tuple[str, str], large: bool = False) -> bytes:
    """A shared library with a module for each kernel and its targets. "-sm_75" lacks the kernel."""
    code = b"".join(
        fatbin(*module, 16 << 20 if large and i == 0 else 0) for i, module in enumerate(modules)
    )
    names = b"\0.shstrtab\0.nv_fatbin\0\0\0"
    table = 64 + len(names) + len(code)
    header = struct.pack("<HHIQQQIHHHHHH", 3, 62, 1, 0, 0, table, 0, 64, 0, 0, 64, 3, 1)
    sections = [(0, 0, 0, 0), (1, 3, 64, len(names)), (11, 1, 64 + len(names), len(code))]
    return (b"\x7fELF\2\1\1" + bytes(9) + header + names + code) + b"".join(
        struct.pack("<IIQQQQ24x", name, kind, 0, 0, at, size) for name, kind, at, size in sections
    )


def pip(name: str, files: Files, under: str = SITE + "/") -> Files:
    info = f"{name.replace('-', '_')}-1.2.dist-info"
    records = {
        f"{info}/METADATA": f"Name: {name}\r\nVersion: 1.2\r\n\r\nName: in the description\r\n",
        f"{info}/RECORD": "".join(f"{path},,\r\n" for path in files),
    }
    every = files | {path: text.encode() for path, text in records.items()}
    return {under + path: content for path, content in every.items()}


def write(folder: Path, files: Files) -> Path:
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def tar(files: Files) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def check(path: Path, gpu: str, *options: str, status: int = 0) -> dict[str, Any]:
    """The packages by name."""
    done = run(GPUPROBE, "check", path, "--gpu", gpu, "--json", *options, status=status)
    return {package["name"]: package for package in json.loads(done.stdout)["packages"]}


def check_stored(name: str, gpu: str, **more: object) -> Any:
    """What the dashboard shows of a stored build."""
    request = {"build": name, "gpus": [{"name": gpu}]} | more
    return json.loads(run(GPUPROBE, "call", "CheckBuild", json.dumps(request)).stdout)


def verdict_of(answer: Any) -> str:
    return next(word for word in ("fails", "unknown", "ok") if answer["totals"].get(word))


SINGLES = [("a", "sm_75"), ("b", "sm_80"), ("c", "sm_90a")]


@pytest.mark.parametrize(
    ("modules", "large", "gpu", "verdict"),
    [
        ([("a", GENERAL)], False, "sm_89", "ok"),
        ([("a", GENERAL)], True, "sm_120", "fails"),
        # `#if` left a kernel out of one image, in a module that is not the sampled one.
        ([("b", "-sm_75 sm_80 sm_90"), ("a", GENERAL)], True, "sm_75", "ok"),
        ([("b", "-sm_75 sm_80 sm_90")], True, "sm_75", "unknown"),
        ([("b", "-sm_75 sm_80 sm_90"), ("a", GENERAL)], True, "sm_80", "ok"),
        ([("b", "-sm_75 sm_80 sm_90"), ("a", GENERAL)], False, "sm_75", "fails"),
        ([("b", "sm_75 -sm_80 sm_90"), ("a", GENERAL)], True, "sm_89", "unknown"),
        ([("b", "sm_80 -compute_90"), ("a", "sm_80 compute_90")], True, "sm_120", "unknown"),
        ([("b", "sm_90a -compute_90"), ("a", "sm_90a compute_90")], True, "sm_120", "unknown"),
        ([("b", "sm_80 -compute_90"), ("a", "sm_80 compute_90")], True, "sm_86", "ok"),
        ([("a", "sm_80 compute_80")], True, "sm_120", "ok"),
        # One source file was built without an architecture.
        ([("a", GENERAL), ("b", "sm_80")], False, "sm_90", "fails"),
        ([("a", GENERAL), ("b", "sm_80")], True, "sm_90", "fails"),
        ([("a", GENERAL), ("b", "sm_75 sm_80")], True, "sm_90", "fails"),
        ([("a", GENERAL), ("b", "sm_80 sm_90")], False, "sm_75", "fails"),
        ([("a", GENERAL), ("b", "sm_90")], False, "sm_80", "fails"),
        # A module without kernels needs no image.
        ([("a", GENERAL), ("", "sm_75")], True, "sm_90", "ok"),
        ([("a", GENERAL), ("", "sm_75"), ("b", "sm_75")], True, "sm_90", "fails"),
        # The library chooses.
        (SINGLES, True, "sm_120", "fails"),
        ([("a", "sm_80"), ("a", "sm_90")], True, "sm_90", "ok"),
        ([("gemm_sm80", "sm_80"), ("gemm_sm90", "sm_90")], False, "sm_90", "ok"),
        ([("a", GENERAL), ("b", "sm_90a")], True, "sm_80", "ok"),
        # It may.
        (SINGLES, False, "sm_89", "unknown"),
        (SINGLES, True, "sm_90", "unknown"),
        ([("a", "sm_80"), ("b", "sm_90")], False, "sm_90", "unknown"),
        ([("a", GENERAL), ("b", "sm_90a"), ("c", "sm_90a")], True, "sm_80", "unknown"),
        ([("a", GENERAL), ("b", "sm_80 sm_90")], True, "sm_75", "unknown"),
    ],
)
def test_a_library_that_chooses_is_told_from_one_that_lacks_a_target(
    tmp_path: Path, modules: list[tuple[str, str]], large: bool, gpu: str, verdict: str
) -> None:
    write(tmp_path, pip("my-ext", {"ext/_C.so": library(*modules, large=large)}))
    found = check(tmp_path, gpu, status=int(verdict == "fails"))["my-ext"]
    assert (found["version"], found["gpu"], found["verdict"]) == ("1.2", gpu, verdict)
    remedy = "avoid the feature" if "-" in modules[0][1] else "--no-binary my-ext"
    assert (remedy in found["fix"]) == (verdict != "ok")
    check(tmp_path, gpu, "--strict", status=int(verdict != "ok"))
    run(GPUPROBE, "inspect", tmp_path, "--store")
    assert verdict_of(check_stored(tmp_path.name, gpu)) == verdict


def test_a_stored_environment_is_judged_by_package(tmp_path: Path) -> None:
    chooser = library(("gemm_sm80", "sm_80"), ("gemm_sm90", "sm_90"))
    venv = write(tmp_path / "venv", pip("chooser", {"chooser/_C.so": chooser}))
    run(GPUPROBE, "params", "pin", venv, "gemm_sm90", "--block=64", "--gpu=sm_90")
    exported = tmp_path / "export.json"
    exported.write_text(run(GPUPROBE, "export").stdout)
    run(GPUPROBE, "remove", "venv")
    run(GPUPROBE, "import", exported)
    answer = check_stored("venv", "sm_90")
    assert verdict_of(answer) == "ok"
    assert [row["name"] for row in answer["kernels"] if row.get("passed_over")] == ["gemm_sm80"]
    assert verdict_of(check_stored("venv", "sm_90", launch={"block": 32})) == "fails"

    # One package's choice does not excuse the same kernel in another.
    write(venv, pip("a-slip", {"slip/_C.so": library(("gemm_sm80", "sm_75 sm_80"))}))
    run(GPUPROBE, "inspect", venv, "--store")
    [result] = check_stored("venv", "sm_90")["kernels"][0]["results"]
    assert result["verdict"] == "fails" and "--no-binary a-slip" in result["findings"][0]["fix"]


def test_a_program_whose_files_have_different_targets_fails(tmp_path: Path) -> None:
    write(tmp_path, {"pyvenv.cfg": b"", "bin/app": library(("a", "sm_80"), ("b", "sm_90"))})
    found = check(tmp_path, "sm_90", status=1)["bin/app"]
    assert found["why"].startswith("a in bin/app")
    assert "-gencode arch=compute_90" in found["fix"]


def test_nvidias_libraries_choose_and_are_never_to_be_rebuilt(tmp_path: Path) -> None:
    cublas = library(("a", "sm_75"), ("b", "sm_80 sm_90"), ("c", "sm_90 compute_90"), large=True)
    write(tmp_path, pip("nvidia-cublas", {"nvidia/lib/libcublas.so.13": cublas}))
    file = tmp_path / SITE / "nvidia/lib/libcublas.so.13"
    for gpu, verdict in {"sm_75": "ok", "sm_89": "ok", "sm_120": "unknown"}.items():
        assert check(tmp_path, gpu)["nvidia-cublas"]["verdict"] == verdict
        assert check(file, gpu)["libcublas"]["verdict"] == verdict
    assert "CUDA 12.9 or older" in check(tmp_path, "1080 ti", status=1)["nvidia-cublas"]["fix"]
    old = check(tmp_path, "sm_89", "--driver", "550", status=1)["nvidia-cublas"]
    assert old["fix"].startswith("install driver 580")
    for options in ([], ["--json"], ["--sarif"], ["--kernels"]):
        text = run(GPUPROBE, "check", tmp_path, "--gpu", "sm_61", *options, status=1).stdout
        assert "CUDA 12.9 or older" in text and "gencode" not in text


def test_a_library_that_few_programs_call_does_not_fail_an_environment(tmp_path: Path) -> None:
    code = library(("a", "sm_75 sm_80"), ("b", "sm_80 sm_90"))
    write(tmp_path, pip("nvidia-cusparselt", {"nvidia/lib/libcusparseLt.so.0": code}))
    for gpu, verdict in {"sm_75": "unknown", "sm_90": "ok", "sm_120": "unknown"}.items():
        assert check(tmp_path, gpu)["nvidia-cusparselt"]["verdict"] == verdict


def test_each_package_is_told_what_to_install(tmp_path: Path) -> None:
    code = library(("a", GENERAL))
    fixes = {
        "torch": "torch --index-url https://download.pytorch.org/whl/cu126",
        "torchvision": "torchvision --index-url https://download.pytorch.org/whl/cu126",
        "cupy-cuda13x": "pip install cupy-cuda12x",
        "jax-cuda13-plugin": "jax[cuda12]",
        "other": "TORCH_CUDA_ARCH_LIST=6.1",
        "a;reboot": "a build for CUDA 12.9 or older",
    }
    for name in fixes:
        write(tmp_path, pip(name, {f"{name}/_C.so": code}))
    write(
        tmp_path, pip("triton", {"triton/libcupti.so.12": code, "triton/tests/bad.zip": b"PK\3\4"})
    )
    found = check(tmp_path / SITE, "1080 ti", status=1)
    assert found.keys() == fixes.keys()
    assert all(fix in found[name]["fix"] for name, fix in fixes.items())
    assert "reboot" not in found["a;reboot"]["fix"]
    text = run(GPUPROBE, "check", tmp_path, "--gpu", "sm_61", "--gpu", "sm_90", status=1).stdout
    assert f"torch 1.2 {toolkit()} 7.5 to 9.0 fails on sm_61" in " ".join(text.split())
    assert "compiled at run time, as by triton" in text


def test_a_baseline_accepts_what_an_environment_lacks(tmp_path: Path) -> None:
    venv = write(tmp_path / "venv", pip("ext", {"ext/_C.so": library(("a", GENERAL), large=True)}))
    known = tmp_path / "known.json"
    known.write_text(run(GPUPROBE, "check", venv, "--gpu", "sm_120", "--json", status=1).stdout)
    assert check(venv, "sm_120", "--baseline", str(known))["ext"]["verdict"] == "fails"


def test_a_conda_prefix_is_answered_in_condas_names(tmp_path: Path) -> None:
    code = library(("a", GENERAL))
    record = {"name": "pytorch", "version": "2.10", "files": [f"{SITE}/torch/_C.so"]}
    write(tmp_path, pip("torch", {"torch/_C.so": code}))
    write(tmp_path, {"conda-meta/pytorch.json": json.dumps(record).encode(), "pkgs/old/x.so": code})
    (tmp_path / "lib/python3.1").symlink_to("python3.12")
    found = check(tmp_path, "sm_61", status=1)
    assert list(found) == ["pytorch"]
    assert 'conda install "cuda-version<=12.9"' in found["pytorch"]["fix"]


def test_a_wheel_is_one_package(tmp_path: Path) -> None:
    with zipfile.ZipFile(tmp_path / "ext.whl", "w") as wheel:
        for path, content in pip("ext", {"ext/_C.so": library(("a", GENERAL))}, "").items():
            wheel.writestr(path, content)
    assert check(tmp_path / "ext.whl", "sm_86")["ext"]["verdict"] == "ok"
    assert check(tmp_path / "ext.whl", "sm_120", status=1)["ext"]["verdict"] == "fails"


def test_an_image_is_judged_without_what_its_later_layers_remove(tmp_path: Path) -> None:
    old, new = library(("a", "sm_75")), library(("a", GENERAL))
    first = pip("gone", {"gone/_C.so": old}) | pip("mended", {"mended/_C.so": old})
    first |= pip("kept", {"kept/_C.so": old})
    second = pip("mended", {"mended/_C.so": new}) | {f"{SITE}/.wh.gone": b""}
    manifest = json.dumps([{"Config": "c", "Layers": ["blobs/z", "blobs/a"]}]).encode()
    layers = {"blobs/a": tar(second), "blobs/z": tar(first), "manifest.json": manifest}
    write(tmp_path, {"image.tar": tar(layers)})
    found = check(tmp_path / "image.tar", "sm_90", status=1)
    assert {name: one["verdict"] for name, one in found.items()} == {
        "kept": "fails",
        "mended": "ok",
    }


def test_files_that_are_links_into_a_cache_are_followed(tmp_path: Path) -> None:
    venv = write(tmp_path / "venv", pip("ext", {"ext/_C.so": library(("a", "sm_75"))}))
    shutil.move(venv / SITE / "ext/_C.so", tmp_path / "cached")
    (venv / SITE / "ext/_C.so").symlink_to(tmp_path / "cached")
    assert check(venv, "sm_90", status=1)["ext"]["verdict"] == "fails"


def test_a_package_with_a_damaged_library_is_not_ok(tmp_path: Path) -> None:
    code = library(("a", GENERAL))
    write(tmp_path, pip("ext", {"ext/a.so": code, "ext/b.so": code[:-100]}))
    assert check(tmp_path, "sm_90", status=2)["ext"]["verdict"] == "unknown"


def test_doctor_lists_the_active_environments_packages(tmp_path: Path) -> None:
    write(tmp_path, pip("ext", {"ext/_C.so": library(("a", "sm_75 sm_80"))}))
    variables = {"VIRTUAL_ENV": tmp_path, "LD_LIBRARY_PATH": BUILD / "stand-in"}
    report = run(GPUPROBE, "doctor", status=1, **variables).stdout
    assert f"ext 1.2 (CUDA {toolkit()}; covers 7.5 to 8.9)" in report
    assert "**ext** (problem): fails on NVIDIA H100" in report
    assert "TORCH_CUDA_ARCH_LIST=9.0" in report and str(tmp_path) not in report
    saved = tmp_path / "report.json"
    saved.write_text(run(GPUPROBE, "doctor", "--json", status=1, **variables).stdout)
    assert check(tmp_path, str(saved), status=1)["ext"] in json.loads(saved.read_text())["packages"]
