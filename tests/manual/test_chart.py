"""The chart on a real API server, and the pods that it makes on the real daemon."""

import ctypes
import json
import os
import re
import secrets
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
import yaml
from cluster import (
    POSTGRES,
    Object,
    control_plane,
    create,
    get,
    kubectl,
    leave_the_network,
    make_certificate,
    postgres,
)
from harness import BUILD, SOURCE, Word, eventually, run, serving, tool
from kubelet import Node

CHART = SOURCE / "deploy/helm/gpuprobe"
EXAMPLE = SOURCE / "deploy/example-pod.yaml"
FEATURES = "/etc/kubernetes/node-feature-discovery/features.d"
DOCUMENTED = re.findall(r"`(--set [^`]*)`", (SOURCE / "docs/kubernetes.md").read_text())
(GKE,) = (shlex.split(values) for values in DOCUMENTED if "driverFolder" in values)

# Each node's labels, and the key of its taint.
GPU_NODES = {
    "operator": ({"nvidia.com/gpu.present": "true"}, None),
    "discovered": ({"feature.node.kubernetes.io/pci-0302_10de.present": "true"}, None),
    "gke": ({"cloud.google.com/gke-accelerator": "nvidia-l4"}, "nvidia.com/gpu"),
    "aks": ({"kubernetes.azure.com/accelerator": "nvidia"}, "sku"),
    "eks": ({"eks.amazonaws.com/instance-gpu-manufacturer": "nvidia"}, "nvidia.com/gpu"),
    "karpenter": ({"karpenter.k8s.aws/instance-gpu-manufacturer": "nvidia"}, None),
}
OTHER_NODES = {
    "cpu": ({}, None),
    "emptied": ({"nvidia.com/gpu.present": "false"}, None),
    "radeon": ({"karpenter.k8s.aws/instance-gpu-manufacturer": "amd"}, None),
}


def named(kind: str, name: str, labels: dict[str, str], **fields: object) -> Object:
    metadata = {"name": name, "labels": labels}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **fields}


@pytest.fixture(scope="module", autouse=True)
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    leave_the_network()
    with control_plane(tmp_path_factory.mktemp("cluster")):
        for name, (labels, taint) in (GPU_NODES | OTHER_NODES).items():
            taints = [{"key": taint, "value": "x", "effect": "NoSchedule"}] if taint else []
            create(named("Node", name, labels, spec={"taints": taints}))
        kubectl("taint", "nodes", "--all", "node.kubernetes.io/not-ready-")
        yield


def namespace(level: str) -> str:
    name = f"test-{secrets.token_hex(4)}"
    create(named("Namespace", name, {"pod-security.kubernetes.io/enforce": level}))
    return name


def helm(verb: str, place: str, *values: str) -> str:
    return run(tool("helm"), verb, "fleet", CHART, "-n", place, "--set=secret=keys", *values).stdout


def pods(place: str, component: str, count: int) -> list[Object]:
    def made() -> list[Object]:
        items = get("pods", "-n", place, "-l", f"app.kubernetes.io/component={component}")["items"]
        return [item["spec"] for item in items] if len(items) >= count else []

    return eventually(made)


def node_of(pod: Object) -> str:
    required = pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    return str(required["nodeSelectorTerms"][0]["matchFields"][0]["values"][0])


def test_the_server_takes_each_documented_value_with_no_unknown_field() -> None:
    place, rendered = namespace("privileged"), set()
    for values in ("", *DOCUMENTED):
        text = helm("template", place, *shlex.split(values))
        assert text not in rendered, f"{values} changes nothing"
        rendered.add(text)
        strictly = ["--dry-run=server", "--validate=strict", "--warnings-as-errors"]
        kubectl("create", "-n", place, "-f", "-", *strictly, stdin=text)
    assert len(rendered) > 8


def test_daemons_go_to_every_gpu_node_and_no_other_and_claim_no_gpu() -> None:
    place = namespace("privileged")
    helm("install", place)
    made = pods(place, "node", len(GPU_NODES))
    status = get("daemonset/fleet-node", "-n", place)["status"]
    assert status["desiredNumberScheduled"] <= len(GPU_NODES)
    assert sorted(map(node_of, made)) == sorted(GPU_NODES)
    assert "runtimeClassName" not in made[0]
    assert "nvidia.com/gpu" not in made[0]["containers"][0]["resources"]["limits"]


def test_the_nvidia_runtime_class_is_used_where_it_exists() -> None:
    place = namespace("privileged")
    create(named("RuntimeClass", "nvidia", {}, apiVersion="node.k8s.io/v1", handler="nvidia"))
    try:
        helm("install", place)
        assert pods(place, "node", 1)[0]["runtimeClassName"] == "nvidia"
    finally:
        kubectl("delete", "runtimeclass/nvidia")


def test_hubs_pass_the_restricted_level_and_nodes_fail_baseline_only_for_their_folders() -> None:
    strict, baseline = namespace("restricted"), namespace("baseline")
    for place in (strict, baseline):
        helm("install", place)
    assert len(pods(strict, "hub", 2)) == 2
    refusals = ["events", "-n", baseline, "--field-selector=reason=FailedCreate"]
    for event in eventually(lambda: get(*refusals)["items"]):
        assert re.search(r'"baseline:latest": hostPath volumes \([^)]*\)$', event["message"])


def install_with_secret(folder: Path, *values: str) -> tuple[str, Node]:
    place = namespace("privileged")
    hub = f"fleet-hub.{place}.svc"
    make_certificate(folder, f"DNS:{hub}")
    shutil.copy(folder / "tls.crt", folder / "ca.crt")
    for name in ("read-token", "write-token"):
        (folder / name).write_text(secrets.token_hex() + "\n")
    keys = [f"--from-file={folder}", f"--from-literal=postgres={POSTGRES}"]
    kubectl("create", "secret", "generic", "keys", "-n", place, *keys)
    helm("install", place, *values)
    return place, Node(folder / "node", "gpu-7", get("secret/keys", "-n", place), [hub])


def install_driver(folder: Path) -> None:
    shutil.copytree(BUILD / "stand-in", folder / "lib64")


def test_a_node_reports_to_its_hub_and_serves_the_example_pod(tmp_path: Path) -> None:
    place, node = install_with_secret(tmp_path)
    install_driver(node.path("/driver"))
    runtime: list[Word] = ["--ro-bind", node.path("/driver"), "/usr/local/nvidia"]
    with (
        tempfile.TemporaryDirectory() as database,
        postgres(Path(database)),
        node.run(pods(place, "hub", 1)[0]) as hub,
    ):
        eventually(lambda: hub.passes("startup"))
        assert hub.passes("readiness") and hub.passes("liveness")
        with node.run(pods(place, "node", 1)[0], runtime) as daemon:
            eventually(lambda: daemon.passes("startup"))
            assert daemon.passes("readiness") and daemon.passes("liveness")
            status = daemon.execute("gpuprobe", "call", "Status", "{}").stdout
            assert '"writer"' in status, "even root must not publish to the fleet"

            admitted = kubectl("create", "-n", place, "-f", EXAMPLE, "--validate=strict", "-o=yaml")
            with node.run(yaml.safe_load(admitted.stdout)["spec"]) as example:
                assert example.process.wait() == 0

            client = [
                *("env", f"GPUPROBE_ADDRESS=fleet-hub.{place}.svc:7447"),
                *("GPUPROBE_TOKEN_FILE=/secrets/read-token", "GPUPROBE_CA_FILE=/secrets/ca.crt"),
            ]
            eventually(lambda: "gpu-7" in hub.execute(*client, "gpuprobe", "nodes").stdout)
            assert json.loads(hub.execute("gpuprobe", "dashboard", "--json").stdout)["pid"] == 1

    (labels,) = node.path(FEATURES).iterdir()
    expiry = datetime.strptime(labels.read_text().split()[1], "+expiry-time=%Y-%m-%dT%H:%M:%S%z")
    assert timedelta(minutes=5) < expiry - datetime.now(timezone.utc) < timedelta(minutes=15)
    assert "gpuprobe.shared-optin=232448\n" in labels.read_text()


def test_a_node_is_ready_and_labelled_only_while_its_driver_works(tmp_path: Path) -> None:
    place, node = install_with_secret(tmp_path, *GKE, "--set=node.probeEvery=1")
    driver, labels = node.path("/home/kubernetes/bin/nvidia"), node.path(f"{FEATURES}/gpuprobe")
    driver.mkdir(parents=True)
    with node.run(pods(place, "node", 1)[0]) as daemon:
        eventually(lambda: daemon.passes("liveness"))
        assert not daemon.passes("startup")
        install_driver(driver)
        eventually(lambda: daemon.passes("startup"))
        assert daemon.passes("readiness") and "gpuprobe.sm=90" in labels.read_text()
        (driver / "settings").write_text("init 803\n")
        eventually(lambda: not daemon.passes("readiness"))
        assert daemon.passes("liveness") and "gpuprobe." not in labels.read_text()


def test_the_labels_draft_is_hidden_from_node_feature_discovery(home: Path) -> None:
    libc, features, on_create = ctypes.CDLL(None), home / "features", 0x100
    features.mkdir()
    with open(libc.inotify_init(), "rb", buffering=0) as events:
        libc.inotify_add_watch(events.fileno(), os.fsencode(features), on_create)
        daemon = [BUILD / "bin/gpuprobed", "--http=off", f"--labels-file={features}/gpuprobe"]
        with serving(features / "gpuprobe", *daemon):
            name_of_first = events.read(4096)[16:]
    assert name_of_first.startswith(b".gpuprobe.")
