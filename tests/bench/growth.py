"""Times features through each interface that has them, at a usual size and at ten times that.

usage: growth.py BUILD_FOLDER [FEATURE...]

It needs the tests' build, and a Python with grpcio. The default is every feature.
"""

import getpass
import http.client
import importlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.parse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import json_format
from inputs import log, ptx, site_packages, tuner_cache

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1]).resolve()
KERNELS = BUILD / "test-kernels"
H100 = "H100 80GB HBM3"
RUNS = 3
# `undo` takes back only this author's changes.
AUTHOR = getpass.getuser()

Call = Callable[[], object]


@dataclass
class Case:
    """The same work as a command and as a request. `before` and `after` are not timed."""

    command: list[object] | None
    method: str | None = None
    request: dict[str, Any] = field(default_factory=dict)
    before: list[object] | None = None
    after: list[object] | None = None


def gpuprobe(*words: object) -> str:
    command = [str(word) for word in (BUILD / "bin/gpuprobe", *words)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode in ((0, 1) if words[0] == "check" else (0,)), (command, done)
    return done.stdout


def store_measurements(folder: Path, scale: int) -> None:
    gpuprobe("import", tuner_cache(folder / "cache", 1000 * scale))


def store_programs(folder: Path, scale: int) -> None:
    gpuprobe("inspect", KERNELS / "h100.cubin", "--store")
    export = json.loads(gpuprobe("export"))
    (build,) = (record["binary"] for record in export["records"] if "binary" in record)
    export["records"] = [
        {"binary": {**build, "name": f"app{i // 5}", "id": f"{i:012}"}} for i in range(500 * scale)
    ]
    (folder / "programs").write_text(json.dumps(export))
    gpuprobe("import", folder / "programs")


def choose(verb: str, folder: Path, scale: int) -> Case:
    store_measurements(folder, scale)
    request = {"spec": "k", "values": {"x": 1, "y": 1}, "gpus": [{"name": H100}], "author": AUTHOR}
    command: list[object] = ["params", verb, "k", "x=1", "y=1", "--gpu", H100]
    return Case(command, verb.title(), request, after=["undo"])


def undo(folder: Path, scale: int) -> Case:
    store_measurements(folder, scale)
    return Case(["undo"], "Undo", {"author": AUTHOR}, before=["params", "remove", "k"])


def history(folder: Path, scale: int) -> Case:
    gpuprobe("params", "add", ROOT / "examples/hvm.toml")
    with daemon():
        pin = {"spec": "hvm.evaluator", "values": {"L": 2048, "G": 2**26}, "gpus": [{"name": "t4"}]}
        pins = [over_grpc("Pin", {**pin, "note": note}) for note in ("one", "other")]
        for call in pins * (50 * scale):
            call()
    return Case(["history", "--last", 100 * scale], "History", {"page_size": 100 * scale})


def remove_values(folder: Path, scale: int) -> Case:
    store_measurements(folder, scale)
    return Case(
        ["params", "remove", "k"], "RemoveValues", {"name": "k", "author": AUTHOR}, after=["undo"]
    )


def import_results(folder: Path, scale: int) -> Case:
    cache = tuner_cache(folder / "cache", 1000 * scale)
    request = {"files": [{"text": cache.read_text()}], "author": AUTHOR}
    return Case(["import", cache], "Import", request, after=["undo"])


def export_only(folder: Path, scale: int) -> Case:
    store_measurements(folder, scale)
    return Case(["export", "--only", "k"], "Export", {"only": ["k"]})


def programs(folder: Path, scale: int) -> Case:
    store_programs(folder, scale)
    return Case(["programs"], "Programs", {"page_size": 1000})


def store_build(folder: Path, scale: int) -> Case:
    program = ptx(folder / "app", 1000 * scale)
    return Case(["inspect", program, "--store"], after=["remove", "app"])


def check_build(folder: Path, scale: int) -> Case:
    gpuprobe("inspect", ptx(folder / "app", 1000 * scale), "--store")
    return Case(None, "CheckBuild", {"build": "app", "gpus": [{"name": "t4"}]})


def remove_program(folder: Path, scale: int) -> Case:
    store: list[object] = ["inspect", ptx(folder / "app", 1000 * scale), "--store"]
    return Case(["remove", "app"], "Remove", {"name": "app"}, before=store)


def explain(folder: Path, scale: int) -> Case:
    path = log(folder / "log", 10_000 * scale)
    return Case(["explain", path], "Explain", {"log": path.read_text()})


def replay(folder: Path, scale: int) -> Case:
    cache = tuner_cache(folder / "cache", 10_000 * scale)
    return Case(["tune", "--replay", cache, "--prior", cache, "--budget", 35])


def environment(folder: Path, scale: int) -> Case:
    packages = site_packages(folder / "site-packages", 100 * scale, KERNELS / "binaries/other.o")
    return Case(["check", packages, "--gpu", "common"])


def archive(folder: Path, scale: int) -> Case:
    environment(folder, scale)
    packed = shutil.make_archive(str(folder / "image"), "gztar", folder, "site-packages")
    return Case(["check", packed, "--gpu", "common"])


def dry(*command: object) -> Case:
    return Case(["run", "--dry", "--as", H100, "--strict", "--", *command])


def dry_launches(folder: Path, scale: int) -> Case:
    return dry(KERNELS / "dry/cases", "launch-cost", 100_000 * scale)


LAUNCH_EACH = """
import ctypes, sys
cuda, (context, module, kernel) = ctypes.CDLL("libcuda.so.1"), (ctypes.c_void_p() for _ in "123")
assert cuda.cuInit(0) == cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
assert cuda.cuModuleLoad(ctypes.byref(module), sys.argv[1].encode()) == 0
for i in range(int(sys.argv[2])):
    assert cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"k%d" % i) == 0
    assert cuda.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, None, None) == 0
"""


def dry_kernels(folder: Path, scale: int) -> Case:
    source, cubin = ptx(folder / "app.ptx", 200 * scale), folder / "app.cubin"
    subprocess.run(["ptxas", "-O0", "-arch=sm_90", source, "-o", cubin], check=True)
    return dry(sys.executable, "-S", "-c", LAUNCH_EACH, cubin, 200 * scale)


FEATURES: dict[str, Callable[[Path, int], Case]] = {
    "pin": lambda folder, scale: choose("pin", folder, scale),
    "ban": lambda folder, scale: choose("ban", folder, scale),
    **{
        feature.__name__: feature
        for feature in (
            *(remove_values, undo, history, import_results, export_only),
            *(programs, store_build, check_build, remove_program),
            *(explain, replay, environment, archive, dry_launches, dry_kernels),
        )
    },
}


@contextmanager
def daemon() -> Iterator[None]:
    with subprocess.Popen([BUILD / "bin/gpuprobed"], stderr=subprocess.PIPE) as process:
        try:
            assert process.stderr and any(b" serves " in line for line in process.stderr)
            yield
        finally:
            process.terminate()


def install_python(folder: Path) -> None:
    """Lays out the package as the wheel does, with gRPC's generated modules inside it."""
    package = shutil.copytree(ROOT / "client/python/gpuprobe", folder / "gpuprobe")
    shutil.copy(BUILD / "client/python/_native.abi3.so", package)
    (package / "_prefix").symlink_to(BUILD)
    protos = (ROOT / "proto/gpuprobe").rglob("*.proto")
    subprocess.run(["protoc", "-I", ROOT / "proto", f"--python_out={folder}", *protos], check=True)
    sys.path.insert(0, str(folder))


def over_grpc(method: str, request: dict[str, Any]) -> Call:
    service = importlib.import_module("gpuprobe.v1.service_pb2").DESCRIPTOR.services_by_name
    described = service["GpuProbeService"].methods_by_name[method]
    message = json_format.ParseDict(request, described.input_type._concrete_class())
    options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
    channel = grpc.insecure_channel(f"unix:{os.environ['GPUPROBE_HOME']}/gpuprobe.sock", options)
    grpc.channel_ready_future(channel).result()
    path = f"/gpuprobe.v1.GpuProbeService/{method}"
    return lambda: channel.unary_unary(path)(message.SerializeToString())


def over_http(method: str, request: dict[str, Any]) -> Call:
    link = json.loads(gpuprobe("dashboard", "--json"))
    body, headers = json.dumps(request), {"Authorization": f"Bearer {link['token']}"}

    def call() -> None:
        connection = http.client.HTTPConnection(urllib.parse.urlsplit(link["url"]).netloc)
        connection.request("POST", f"/api/{method}", body, headers)
        response = connection.getresponse()
        assert (answer := response.read()) and response.status == 200, answer

    return call


def from_python(method: str, request: dict[str, Any]) -> Call:
    call = importlib.import_module("gpuprobe").call
    return lambda: call(method, request)


def milliseconds(case: Case, call: Call) -> str:
    times = []
    for _ in range(RUNS):
        if case.before:
            gpuprobe(*case.before)
        start = time.perf_counter()
        call()
        times.append((time.perf_counter() - start) * 1000)
        if case.after:
            gpuprobe(*case.after)
    return f"{statistics.median(times):,.0f}"


def time_interfaces(case: Case) -> list[str]:
    def as_command() -> str:
        return milliseconds(case, lambda: gpuprobe(*case.command or [])) if case.command else ""

    row = [as_command()]
    with daemon():
        row.append(as_command())
        for interface in (over_grpc, over_http, from_python):
            call = interface(case.method, case.request) if case.method else None
            row.append(milliseconds(case, call) if call else "")
    return row


def print_row(name: str, cells: list[str]) -> None:
    print(f"{name:22}" + "".join(f"{cell:>10}" for cell in cells), flush=True)


def main() -> None:
    print_row("milliseconds", ["command", "daemon", "gRPC", "HTTP", "Python"])
    with tempfile.TemporaryDirectory() as python:
        install_python(Path(python))
        for name in sys.argv[2:] or FEATURES:
            for scale in (1, 10):
                with tempfile.TemporaryDirectory() as home:
                    os.environ["GPUPROBE_HOME"] = home
                    print_row(
                        f"{name} x{scale}", time_interfaces(FEATURES[name](Path(home), scale))
                    )


if __name__ == "__main__":
    main()
