"""A real Kubernetes control plane and PostgreSQL, on a network that only this process has."""

import ctypes
import json
import os
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pytest
from harness import Word, eventually, run, running, tool

Object = dict[str, Any]

SERVER = "https://127.0.0.1:6443"
POSTGRES = "postgresql://gpuprobe@127.0.0.1/postgres"


def succeeds(*command: Word) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


def leave_the_network() -> None:
    """Afterwards there is only loopback, so the chart's own ports and addresses can be used."""
    new_network = 0x40000000
    if os.geteuid() != 0 or ctypes.CDLL(None).unshare(new_network) != 0:
        pytest.skip("only root can make a network namespace")
    run(tool("ip"), "link", "set", "lo", "up")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]


def make_certificate(folder: Path, name: str) -> None:
    """Writes tls.key, and a tls.crt that is its own authority."""
    run(
        *("openssl", "req", "-x509", "-nodes"),
        *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
        *("-subj", "/CN=test", "-addext", f"subjectAltName={name}"),
        *("-keyout", folder / "tls.key", "-out", folder / "tls.crt"),
    )


@contextmanager
def postgres(folder: Path) -> Iterator[None]:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    shutil.chown(folder, "nobody")
    nobody = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
    run(*nobody, programs / "initdb", "-D", folder, "-N", "-U", "gpuprobe", "-E", "UTF8")
    control: list[Word] = [*nobody, programs / "pg_ctl", "-D", folder]
    run(*control, "start", "-l", folder / "log", "-o", "-k ''")
    try:
        yield
    finally:
        run(*control, "stop", "-m", "immediate")


def kubectl(*arguments: Word, status: int = 0, stdin: str = "") -> subprocess.CompletedProcess[str]:
    return run(tool("kubectl"), *arguments, status=status, stdin=stdin)


def create(*objects: Object) -> None:
    kubectl("create", "-f", "-", stdin="".join(map(json.dumps, objects)))


def get(*arguments: str) -> Any:
    return json.loads(kubectl("get", *arguments, "-o", "json").stdout)


@contextmanager
def control_plane(folder: Path) -> Iterator[None]:
    """The API server, and the controllers that make pods. Nothing schedules or runs those."""
    make_certificate(folder, "IP:127.0.0.1")
    key, certificate, token = folder / "tls.key", folder / "tls.crt", secrets.token_hex()
    (folder / "tokens").write_text(f"{token},test,test,system:masters\n")
    os.environ |= {
        "KUBECONFIG": str(folder / "config"),
        "KUBECACHEDIR": str(folder / "cache"),
    }
    kubectl(
        "config", "set-cluster", "c", "--server", SERVER, "--certificate-authority", certificate
    )
    kubectl("config", "set-credentials", "u", "--token", token)
    kubectl("config", "set-context", "test", "--cluster=c", "--user=u")
    kubectl("config", "use-context", "test")
    with ExitStack() as stack:
        stack.enter_context(running(tool("etcd"), "--data-dir", folder / "etcd"))
        server = running(
            tool("kube-apiserver"),
            "--etcd-servers=http://127.0.0.1:2379",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--allow-privileged",
            f"--tls-cert-file={certificate}",
            f"--tls-private-key-file={key}",
            f"--token-auth-file={folder / 'tokens'}",
            f"--service-account-issuer={SERVER}",
            f"--service-account-key-file={certificate}",
            f"--service-account-signing-key-file={key}",
        )
        stack.enter_context(server)
        eventually(lambda: succeeds(tool("kubectl"), "get", "--raw=/readyz"))
        controllers = running(
            tool("kube-controller-manager"),
            f"--kubeconfig={folder / 'config'}",
            "--controllers=daemonset,deployment,replicaset,serviceaccount",
            "--leader-elect=false",
            "--secure-port=0",
        )
        stack.enter_context(controllers)
        yield
