"""Clients that know nothing of gpuprobe but its .proto files."""

import importlib
import json
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import BUILD, SOURCE, run, serving, tool

PROTO = SOURCE / "proto"
SERVICE = "gpuprobe.v1.GpuProbeService"
TOO_MUCH_SHARED_MEMORY = {
    "gpus": [{"name": "1080 ti"}],
    "kernels": [{"name": "reduce", "registers": 32, "static_shared": 0}],
    "launches": [{"grid": [528], "block": [256], "dynamic_shared": 98304}],
}


@pytest.fixture
def socket(home: Path) -> Iterator[Path]:
    with serving(home / "gpuprobe.sock", BUILD / "bin/gpuprobed", "--http=off"):
        yield home / "gpuprobe.sock"


def test_buf_finds_nothing_to_lint() -> None:
    assert run(tool("buf"), "lint", PROTO).stdout == ""


def test_the_files_break_no_client_of_the_released_ones() -> None:
    # At each release: buf build proto --exclude-source-info -o tests/fixtures/released.binpb
    released = SOURCE / "tests/fixtures/released.binpb"
    assert run(tool("buf"), "breaking", PROTO, "--against", released).stdout == ""


@pytest.mark.parametrize(
    "schema", [["-import-path", str(PROTO), "-proto", "gpuprobe/v1/service.proto"], []]
)
def test_grpcurl_checks_a_launch_from_the_files_or_by_reflection(
    socket: Path, schema: list[str]
) -> None:
    request = ["-d", json.dumps(TOO_MUCH_SHARED_MEMORY), f"unix://{socket}", f"{SERVICE}/Check"]
    answer = json.loads(run(tool("grpcurl"), "-plaintext", *schema, *request).stdout)
    assert answer["results"][0]["findings"][0]["limit"] == "49152"


def test_pythons_grpc_checks_a_launch_and_reads_an_error(
    socket: Path, home: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    grpc = pytest.importorskip("grpc")
    json_format = pytest.importorskip("google.protobuf.json_format")
    plugin = f"--plugin=protoc-gen-grpc={tool('grpc_python_plugin')}"
    outputs = (f"--python_out={home}", f"--grpc_out={home}")
    run("protoc", "-I", PROTO, plugin, *outputs, *PROTO.rglob("*.proto"))
    monkeypatch.syspath_prepend(home)
    messages = importlib.import_module("gpuprobe.v1.check_pb2")
    stubs = importlib.import_module("gpuprobe.v1.service_pb2_grpc")

    request = json_format.ParseDict(TOO_MUCH_SHARED_MEMORY, messages.CheckRequest())
    with grpc.insecure_channel(f"unix:{socket}", [("grpc.enable_http_proxy", 0)]) as channel:
        service = stubs.GpuProbeServiceStub(channel)
        assert service.Check(request, timeout=30).results[0].findings[0].limit == 49152
        request.gpus[0].name = "no such card"
        with pytest.raises(grpc.RpcError) as refusal:
            service.Check(request, timeout=30)
    assert "no such card" in refusal.value.details()
