"""A connection that breaks after the daemon has made a change, and before the reply arrives."""

import json
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
from harness import BUILD, Word, run, serving


def call(method: str, request: object, **variables: Word) -> Any:
    command: list[Word] = [BUILD / "bin/gpuprobe", "call", method, json.dumps(request)]
    return json.loads(run(*command, status=0, stdin="", **variables).stdout)


def relay(listener: socket.socket, daemon: Path, loses_reply: bool) -> None:
    """Serves one connection. A reply is known by the daemon's name, which each one has."""
    with listener.accept()[0] as client, socket.socket(socket.AF_UNIX) as server:
        server.connect(str(daemon))
        while True:
            source = select.select([client, server], [], [], 30)[0][0]
            data = source.recv(65536)
            if not data or (loses_reply and b"gpuprobed at" in data):
                return
            (server if source is client else client).sendall(data)


@pytest.mark.parametrize("daemon_returns", [True, False])
def test_an_undo_takes_back_one_change(home: Path, daemon_returns: bool) -> None:
    for block in (32, 64, 96):
        choice = {"kernel": "k", "gpu": "sm_90", "values": {"block": block}, "kind": "bad"}
        call("Put", {"records": [{"choice": choice}]})
    daemon = home / "real.sock"
    with (
        serving(daemon, BUILD / "bin/gpuprobed", "--socket", daemon, "--http=off"),
        socket.socket(socket.AF_UNIX) as listener,
        ThreadPoolExecutor() as pool,
    ):
        listener.bind(str(home / "gpuprobe.sock"))
        listener.listen()
        listener.settimeout(30)
        answer = pool.submit(call, "Undo", {})
        relay(listener, daemon, loses_reply=True)
        if daemon_returns:
            relay(listener, daemon, loses_reply=False)
        listener.close()
        assert answer.result()["change"]["removed"] == 1
        assert answer.result()["store"].startswith("gpuprobed") == daemon_returns
    assert call("Status", {})["records"]["choice"] == 2
