"""Real Unix users and the unit's own command line, on a /run that only this test can see."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pytest
from harness import BUILD, HVM, SOURCE, Word, run, serving

ROOT, DAEMON, ALICE, BOB = 0, 64100, 64101, 64102
SPEC = "hvm.evaluator"


def unit_setting(name: str) -> list[str]:
    lines = (SOURCE / "deploy/systemd/gpuprobed.service").read_text().splitlines()
    return next(line for line in lines if line.startswith(f"{name}=")).partition("=")[2].split()


class Machine:
    """The mount namespace of a process."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.path("/run/bin").mkdir(0o755)
        for program in ("gpuprobe", "gpuprobed"):
            shutil.copy(BUILD / "bin" / program, self.path("/run/bin"))
        self.path("/run/hvm.toml").write_text(HVM.read_text())
        self.path("/run/hvm.toml").chmod(0o644)
        for user in (ROOT, ALICE, BOB):
            self.make_folder(f"/run/home{user}", user, 0o700)

    def path(self, inside: str) -> Path:
        return Path(f"/proc/{self.pid}/root{inside}")

    def make_folder(self, inside: str, user: int, mode: int) -> None:
        self.path(inside).mkdir(exist_ok=True)
        self.path(inside).chmod(mode)
        os.chown(self.path(inside), user, user)

    def as_user(self, user: int) -> list[str]:
        return (
            f"nsenter --mount --root --target={self.pid} setpriv --reuid={user} --regid={user} "
            f"--clear-groups env -i PATH=/run/bin:/usr/bin:/bin HOME=/run/home{user}"
        ).split()

    def daemon(self) -> AbstractContextManager[None]:
        for setting, parent in (("RuntimeDirectory", "/run"), ("StateDirectory", "/var/lib")):
            mode = int(unit_setting(f"{setting}Mode")[0], 8)
            self.make_folder(f"{parent}/{unit_setting(setting)[0]}", DAEMON, mode)
        umask = ["sh", "-c", f'umask {unit_setting("UMask")[0]}; exec env "$@"', "sh"]
        command = [*umask, *unit_setting("Environment"), *unit_setting("ExecStart")]
        return serving(self.path("/run/gpuprobe/gpuprobe.sock"), *self.as_user(DAEMON), *command)

    def gpuprobe(self, user: int, *arguments: Word, status: int = 0, stdin: str = "") -> Any:
        return run(*self.as_user(user), "gpuprobe", *arguments, status=status, stdin=stdin)

    def call(self, user: int, method: str, **request: object) -> Any:
        return json.loads(self.gpuprobe(user, "call", method, json.dumps(request)).stdout)

    def add_spec(self, user: int) -> None:
        self.gpuprobe(user, "params", "add", "/run/hvm.toml")

    def pin(self, user: int, length: int) -> None:
        self.gpuprobe(
            user, "params", "pin", SPEC, f"L={length}", "G=268435456", "--gpu", "rtx 3090"
        )

    def served(self, user: int) -> Any:
        return self.call(user, "Fit", name=SPEC, gpus=[{"name": "rtx 3090"}])["results"][0][
            "values"
        ]["L"]

    def notice(self, user: int) -> str:
        return str(self.gpuprobe(user, "params", "list").stderr)


@pytest.fixture
def machine() -> Iterator[Machine]:
    if os.geteuid() != 0:
        pytest.skip("only root can become other users")
    script = "mount -t tmpfs -o mode=755 none /run; mount -t tmpfs -o mode=755 none /var/lib"
    with subprocess.Popen(
        ["unshare", "--mount", "--propagation=private", "sh", "-ec", f"{script}; echo; exec cat"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as holder:
        if not (holder.stdout and holder.stdout.readline()):
            pytest.skip("this container allows no mount namespace")
        yield Machine(holder.pid)


def test_a_user_changes_only_what_they_are_served(machine: Machine) -> None:
    with machine.daemon():
        machine.add_spec(ROOT)
        machine.pin(ROOT, 2048)
        assert (machine.served(ALICE), machine.served(BOB)) == (2048, 2048)
        machine.pin(ALICE, 4096)
        assert [machine.served(user) for user in (ALICE, BOB, ROOT)] == [4096, 2048, 2048]

        records = machine.call(ALICE, "List")["records"]
        assert machine.call(BOB, "Delete", keys=[each["key"] for each in records])["deleted"] == 0
        # The owner comes from the socket, whatever a record says.
        for record in [each for each in records if each["choice"]]:
            record["choice"]["values"]["L"] = 1280
            machine.call(BOB, "Put", records=[record])
        assert [machine.served(user) for user in (ALICE, BOB, ROOT)] == [4096, 1280, 2048]


def test_a_user_cannot_read_anothers_records(machine: Machine) -> None:
    with machine.daemon():
        machine.add_spec(ALICE)
        assert SPEC in machine.gpuprobe(ALICE, "export").stdout
        assert SPEC not in machine.gpuprobe(BOB, "export").stdout
        assert machine.call(BOB, "List", keys=[f"spec/{SPEC}"])["records"] == []
        assert machine.call(BOB, "Watch", kinds=["spec"])["records"] == []
        assert machine.call(BOB, "Status")["records"]["spec"] == 0
        misspelled = machine.gpuprobe(BOB, "params", "get", SPEC[:-1], "--gpu=sm_86", status=2)
        assert SPEC not in misspelled.stderr
        read = run(*machine.as_user(BOB), "cat", "/var/lib/gpuprobe/gpuprobe.db", status=1)
        assert "Permission denied" in read.stderr


def test_a_user_cannot_fill_the_disk(machine: Machine) -> None:
    def put(block: int, status: int) -> str:
        choice = {"kernel": "k", "gpu": "sm_86", "kind": "bad", "values": {"block": block}}
        # A name is stored twice, for searching, so each of these takes 30 MiB.
        request = json.dumps({"records": [{"choice": choice | {"kernel_name": "x" * (15 << 20)}}]})
        return str(machine.gpuprobe(ALICE, "call", "Put", "-", stdin=request, status=status).stderr)

    with machine.daemon():
        for block in range(1, 9):
            put(block, 0)
        assert "each user may store 256 MiB" in put(9, 2)
        assert machine.path("/var/lib/gpuprobe/gpuprobe.db").stat().st_size < 256 << 20
        machine.add_spec(BOB)


def test_a_stopped_daemon_is_not_replaced_by_the_users_own_database(machine: Machine) -> None:
    assert unit_setting("RuntimeDirectoryPreserve") == ["yes"]
    with machine.daemon():
        machine.add_spec(ALICE)
    away = machine.gpuprobe(ALICE, "params", "add", "/run/hvm.toml", status=2)
    assert "/run/gpuprobe/gpuprobe.sock" in away.stderr
    with machine.daemon():
        assert machine.served(ALICE) == 8192


def test_the_notice_gives_a_command_that_moves_the_records(machine: Machine) -> None:
    machine.add_spec(ALICE)
    machine.pin(ALICE, 4096)
    assert machine.notice(ALICE) == ""
    with machine.daemon():
        assert machine.notice(BOB) == ""
        lost = machine.gpuprobe(ALICE, "params", "get", SPEC, "--gpu=sm_86", status=2)
        assert "gpuprobe migrate" in lost.stderr
        run(*machine.as_user(ALICE), "sh", "-c", machine.notice(ALICE).partition("run: ")[2])
        assert machine.served(ALICE) == 4096
        assert machine.call(BOB, "List", kind="spec")["records"] == []
        assert machine.notice(ALICE) == ""
        machine.gpuprobe(ALICE, "params", "remove", SPEC, "--pinned")
        assert machine.notice(ALICE) == ""


def test_moving_overrides_a_published_pin_but_not_a_newer_one_of_the_users(
    machine: Machine,
) -> None:
    for user in (ALICE, BOB):
        machine.add_spec(user)
        machine.pin(user, 4096)
    with machine.daemon():
        machine.add_spec(ROOT)
        machine.pin(ROOT, 2048)
        machine.pin(BOB, 1280)
        assert machine.notice(ALICE) != "" and machine.notice(BOB) == ""
        for user in (ALICE, BOB):
            machine.gpuprobe(user, "migrate")
        assert (machine.served(ALICE), machine.served(BOB)) == (4096, 1280)


def test_a_pin_that_its_spec_has_outgrown_is_copied_with_the_rest(machine: Machine) -> None:
    machine.add_spec(ALICE)
    machine.pin(ALICE, 4096)
    machine.path("/run/hvm.toml").write_text(HVM.read_text().replace("8192", "2048"))
    machine.add_spec(ALICE)
    with machine.daemon():
        moved = json.loads(machine.gpuprobe(ALICE, "migrate", "--json").stdout)
        assert moved["copied"] == 2 and moved["refused"] == []
        assert machine.served(ALICE) == 2048
        assert machine.notice(ALICE) == ""
