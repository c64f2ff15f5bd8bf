"""Runs a pod's container as a kubelet would: as its user, on its volumes, and as process 1."""

import base64
import os
import re
import signal
import socket
import ssl
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cluster import Object
from harness import BUILD, SOURCE, Word, eventually, tool

LAST_STAGE = (SOURCE / "deploy/Dockerfile").read_text().rpartition("\nFROM ")[2]
# The image's files are this machine's libraries and the programs just built.
IMAGE: list[Word] = [
    *(word for path in ("/usr", "/etc", "/bin", "/lib") for word in ("--ro-bind", path, path)),
    *("--ro-bind-try", "/lib64", "/lib64", "--tmpfs", "/usr/local"),
    *("--ro-bind", BUILD / "bin", "/usr/local/bin", "--ro-bind", BUILD / "lib", "/usr/local/lib"),
]
# The stand-in driver reads these while it runs.
for path in (
    SOURCE / "tests/fixtures/h100",
    *re.findall("^GPUPROBE_CUDA_INCLUDE:PATH=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M),
):
    IMAGE += ["--ro-bind", path, os.path.normpath(path)]


def image_settings(instruction: str) -> list[str]:
    return re.findall(rf"^{instruction} (.*)", LAST_STAGE, re.M)


class Container:
    def __init__(self, spec: Object, process: subprocess.Popen[bytes], become: list[str]) -> None:
        self.spec, self.process, self.become = spec, process, become

    def pid(self) -> int:
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
        return int(eventually(children.read_text))

    def execute(self, *command: str) -> subprocess.CompletedProcess[str]:
        enter = ["nsenter", f"--target={self.pid()}", "--mount", "--pid", "--root", "--wd"]
        return subprocess.run([*enter, *self.become, *command], capture_output=True, text=True)

    def passes(self, kind: str) -> bool:
        assert self.process.poll() is None, "the container has exited"
        probe = self.spec[f"{kind}Probe"]
        if "exec" in probe:
            return self.execute(*probe["exec"]["command"]).returncode == 0
        action = probe.get("httpGet") or probe["tcpSocket"]
        (port,) = (p["containerPort"] for p in self.spec["ports"] if p["name"] == action["port"])
        try:
            if "tcpSocket" in probe:
                socket.create_connection(("127.0.0.1", port)).close()
            else:
                url = f"{action['scheme']}://127.0.0.1:{port}{action['path']}"
                urllib.request.urlopen(url, context=ssl._create_unverified_context()).close()
        except OSError:
            return False
        return True


class Node:
    """A machine whose files are in a folder. `hosts` are the names that its DNS knows."""

    def __init__(self, folder: Path, name: str, secret: Object, hosts: Sequence[str]) -> None:
        self.folder, self.name, self.secret = folder, name, secret
        self.path("/etc").mkdir(parents=True)
        self.path("/etc/hosts").write_text(f"127.0.0.1 {' '.join(hosts)}\n")

    def path(self, on_host: str) -> Path:
        return self.folder / on_host.lstrip("/")

    def volume(self, volume: Object, group: int | None) -> Path:
        if host_path := volume.get("hostPath"):
            folder = self.path(host_path["path"])
            if host_path["type"] == "DirectoryOrCreate":
                folder.mkdir(0o755, parents=True, exist_ok=True)
            return folder
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        folder.chmod(0o777)
        if secret := volume.get("secret"):
            every_key = [{"key": key, "path": key} for key in self.secret["data"]]
            for item in secret.get("items", every_key):
                file = folder / item["path"]
                file.write_bytes(base64.b64decode(self.secret["data"][item["key"]]))
                file.chmod(secret["defaultMode"])
                os.chown(file, 0, group or 0)
        return folder

    def value(self, variable: Object) -> str:
        if "value" in variable:
            return str(variable["value"])
        if reference := variable["valueFrom"].get("secretKeyRef"):
            return base64.b64decode(self.secret["data"][reference["key"]]).decode()
        return {"spec.nodeName": self.name}[variable["valueFrom"]["fieldRef"]["fieldPath"]]

    def mounts(self, pod: Object) -> list[Word]:
        group = pod.get("securityContext", {}).get("fsGroup")
        volumes = {volume["name"]: self.volume(volume, group) for volume in pod["volumes"]}
        words: list[Word] = ["--ro-bind", self.path("/etc/hosts"), "/etc/hosts"]
        for mount in pod["containers"][0]["volumeMounts"]:
            bind = "--ro-bind" if mount.get("readOnly") else "--bind"
            # Otherwise bwrap makes the folders above it for root alone.
            words += ["--dir", mount["mountPath"]]
            words += [bind, volumes[mount["name"]], mount["mountPath"]]
        return words

    @contextmanager
    def run(self, pod: Object, runtime: Sequence[Word] = ()) -> Iterator[Container]:
        """`runtime` holds the mounts that NVIDIA's container runtime would add."""
        (spec,) = pod["containers"]
        security = pod.get("securityContext", {})
        user, group = image_settings("USER")[0].split(":")
        become = [
            "setpriv",
            f"--reuid={security.get('runAsUser', user)}",
            f"--regid={security.get('runAsGroup', group)}",
            f"--groups={security['fsGroup']}" if "fsGroup" in security else "--clear-groups",
            *("--bounding-set=-all", "--inh-caps=-all", "--no-new-privs"),
            *("env", "-i", "PATH=/usr/local/bin:/usr/bin", "HOME=/", *image_settings("ENV")),
            *(f"{variable['name']}={self.value(variable)}" for variable in spec["env"]),
            "STAND_IN_SETTINGS=/usr/local/nvidia/settings",
        ]
        command = spec.get("command") or re.findall('"(.*?)"', image_settings("ENTRYPOINT")[0])
        sandbox = [
            *(tool("bwrap"), "--unshare-pid", "--as-pid-1", "--unshare-uts", "--hostname", "pod"),
            *(*IMAGE, "--proc", "/proc", "--dev", "/dev", *self.mounts(pod), *runtime),
            *("--remount-ro", "/", "--chdir", "/"),
        ]
        with subprocess.Popen([*sandbox, *become, *command, *spec.get("args", [])]) as process:
            container = Container(spec, process, become)
            try:
                yield container
            finally:
                if process.poll() is None:
                    os.kill(container.pid(), signal.SIGTERM)
            assert process.wait(30) == 0
