"""Several hosts with one home folder.

Each host is a set of namespaces with a name and a FUSE mount of its own. So each has its own
caches, and none sees the file locks of another, as on NFS that is mounted with nolock.
"""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import pytest
from harness import BUILD, HVM, SOURCE, Word, eventually, run, running, tool

STATE = ".local/state/gpuprobe"


class Host:
    def __init__(self, name: str, folder: Path, pid: int) -> None:
        self.name = name
        self.state = folder / "server" / STATE
        self.prefix = [
            *f"nsenter --target={pid} --user --mount --uts --preserve-credentials".split(),
            *f"env -i HOME={folder}/home STAND_IN_SETTINGS={folder}/{name}.txt".split(),
            f"LD_LIBRARY_PATH={BUILD}/stand-in",
        ]

    def gpuprobe(self, *arguments: Word) -> Any:
        return json.loads(run(*self.prefix, BUILD / "bin/gpuprobe", *arguments, "--json").stdout)

    def call(self, method: str, **request: object) -> Any:
        return self.gpuprobe("call", method, json.dumps(request))

    def ban(self, block: int) -> None:
        choice = {"kernel": "k", "gpu": "sm_90", "values": {"block": block}, "kind": "bad"}
        self.call("Put", records=[{"choice": choice}])

    def choices(self) -> int:
        return int(self.call("Status")["records"]["choice"])

    @contextmanager
    def daemon(self, *arguments: Word) -> Iterator["subprocess.Popen[bytes]"]:
        with running(*self.prefix, BUILD / "bin/gpuprobed", *arguments) as daemon:
            eventually(lambda: self.call("Status")["store"].startswith("gpuprobed"))
            yield daemon


@pytest.fixture
def hosts(home: Path) -> Iterator[list[Host]]:
    if not os.access("/dev/fuse", os.W_OK):
        pytest.skip("this user cannot use FUSE")
    if subprocess.run(["unshare", "-Urmu", "true"], capture_output=True).returncode != 0:
        pytest.skip("there are no user namespaces here, as in a chroot")
    (home / "server" / STATE).mkdir(parents=True)
    (home / "home").mkdir()
    mount = 'hostname "$1" && exec "$2" -f --no-allow-other "$3/server" "$3/home"'
    with ExitStack() as stack:
        made = []
        for serial, name in enumerate(["a", "b", "c.a-very-long-domain-of-a-cluster.example"]):
            (home / f"{name}.txt").write_text(f"serial {serial}\nname card of {name[0]}\n")
            command: list[Word] = ["sh", "-c", mount, "sh", name, tool("bindfs"), home]
            pid = stack.enter_context(running("unshare", "-Urmu", *command)).pid
            eventually(Path(f"/proc/{pid}/root{home}/home/.local").exists)
            made.append(Host(name, home, pid))
        yield made


def assert_sound(state: Path) -> None:
    with closing(sqlite3.connect(state / "gpuprobe.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_each_host_has_its_own_daemon_and_gpus_and_sees_the_others_pins(hosts: list[Host]) -> None:
    a, b, c = hosts
    with a.daemon() as first, c.daemon() as second:
        for host in hosts:
            names = [gpu["name"] for gpu in host.call("Devices")["devices"]]
            assert names == [f"card of {host.name[0]}"]
        assert b.call("Status")["store"].endswith("gpuprobe.db")
        links = [host.gpuprobe("dashboard") for host in (a, c)]
        assert [link["pid"] for link in links] == [first.pid, second.pid]
        assert len(list(a.state.glob("hosts/*/dashboard.port"))) == 2

        b.gpuprobe("params", "add", HVM)
        for writer, reader, length in ((a, c, 2048), (c, b, 2176), (b, a, 2304)):
            pin = ["hvm.evaluator", f"L={length}", "G=268435456", "--gpu", "rtx 3090"]
            writer.gpuprobe("params", "pin", *pin)
            served = reader.gpuprobe("params", "get", "hvm.evaluator", "--gpu", "rtx 3090")
            assert served["results"][0]["values"]["L"] == length
        first.terminate()
        first.wait()
        assert c.gpuprobe("dashboard") == links[1]


def test_each_host_is_a_node_with_its_own_place_at_the_hub(hosts: list[Host], home: Path) -> None:
    (home / "token").write_text("0123456789-the-token")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"

    def at_hub(method: str, **request: object) -> Any:
        return json.loads(run(BUILD / "bin/gpuprobe", "call", method, json.dumps(request)).stdout)

    a, b, _ = hosts
    hub: list[Word] = ["--listen", address, "--write-token-file", home / "token"]
    node: list[Word] = ["--sync-to", address, "--sync-token-file", home / "token"]
    choice = {"kernel": "k", "values": {"block": 32}, "kind": "bad"}
    at_hub("Put", records=[{"choice": choice | {"gpu": f"card of {name}"}} for name in "abc"])
    with running(BUILD / "bin/gpuprobed", *hub), a.daemon(*node), b.daemon(*node):
        eventually(lambda: a.choices() == 2 and at_hub("Status")["records"]["device"] == 2)
        nodes = at_hub("Status")["nodes"]
        assert [(node["name"], len(node["gpus"])) for node in nodes] == [("a", 1), ("b", 1)]
        eventually(lambda: all(host.call("Status")["sync"]["unsent"] == 0 for host in (a, b)))
    with closing(sqlite3.connect(a.state / "gpuprobe.db")) as database:
        paired = "SELECT name FROM counters WHERE name LIKE 'pairing%' AND value <> 0 ORDER BY name"
        assert database.execute(paired).fetchall() == [("pairing:a",), ("pairing:b",)]


def test_writes_from_all_hosts_at_once_are_all_kept(hosts: list[Host]) -> None:
    def write_and_read(writer: int) -> None:
        for block in range(15):
            hosts[writer % 3].ban(100 * writer + block + 1)
            assert hosts[writer % 3].choices() > block

    with hosts[0].daemon(), ThreadPoolExecutor(6) as pool:
        list(pool.map(write_and_read, range(6)))
    assert [host.choices() for host in hosts] == [90, 90, 90]
    assert_sound(hosts[0].state)


@pytest.mark.parametrize("recoverer", [0, 1])
def test_a_writer_that_is_killed_leaves_the_store_whole(
    hosts: list[Host], home: Path, recoverer: int
) -> None:
    a = hosts[0]
    a.ban(1)
    choice = {"kernel": "k", "gpu": "sm_90", "kind": "bad"}
    records = [{"choice": choice | {"values": {"block": n}}} for n in range(2, 5000)]
    (home / "request").write_text(json.dumps({"records": records}))
    put = f"exec {BUILD}/bin/gpuprobe call Put - < {home}/request"
    with running(*a.prefix, "/bin/sh", "-c", put) as writer:
        eventually((a.state / "gpuprobe.db-journal").exists)
        writer.send_signal(signal.SIGKILL)
    holder = a.state / "gpuprobe.db-lock/holder"
    assert holder.is_symlink()
    # Its own host knows that it died, and any other waits until the lock is old.
    if recoverer != 0:
        os.utime(holder, (0, time.time() - 600), follow_symlinks=False)
    assert hosts[recoverer].choices() == 1
    hosts[2].ban(2)
    assert a.choices() == 2
    assert_sound(a.state)


def test_a_store_of_the_first_version_opens_whole_on_every_host(hosts: list[Host]) -> None:
    with closing(sqlite3.connect(hosts[0].state / "gpuprobe.db")) as database:
        database.executescript((SOURCE / "tests/fixtures/store/schema-1.sql").read_text())
        [(count,)] = database.execute("SELECT count(*) FROM records WHERE deleted = 0")
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda host: host.call("List")["total"], hosts)) == [count] * 3
