import yaml
from harness import BUILD, SOURCE, run, serving, tool


def rendered(kind):
    chart = SOURCE / "deploy/helm/gpuprobe"
    text = run(tool("helm"), "template", "fleet", chart, "--set", "secret=keys").stdout
    (workload,) = [item for item in yaml.safe_load_all(text) if item["kind"] == kind]
    assert "nvidia.com/gpu" not in str(workload["spec"]["template"]["spec"]["containers"])
    return workload["spec"]["template"]["spec"]["containers"][0]


def local_arguments(container, home):
    """The chart's arguments, with its folders and its hub's address moved to this machine."""
    for name in ("write-token", "ca.crt"):
        (home / name).write_text("0123456789abcdef\n")
    moves = {
        "/secrets": home,
        "/run/gpuprobe": home,
        "/features": home,
        "fleet-hub.default.svc:7447": "127.0.0.1:0",
    }
    arguments = container["args"]
    for old, new in moves.items():
        arguments = [argument.replace(old, str(new)) for argument in arguments]
    return arguments


def test_a_node_starts_passes_its_probe_and_serves_the_example_pod(home, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILD / "stand-in"))
    node = rendered("DaemonSet")
    pod = yaml.safe_load((SOURCE / "deploy/example-pod.yaml").read_text())["spec"]["containers"][0]
    socket = home / "gpuprobe.sock"
    with serving(socket, BUILD / "bin/gpuprobed", *local_arguments(node, home)):
        for program, *arguments in (node["readinessProbe"]["exec"]["command"], pod["command"]):
            run(BUILD / "bin" / program, *arguments, GPUPROBE_ADDRESS=f"unix:{socket}")
        status = run(BUILD / "bin/gpuprobe", "call", "Status", "{}").stdout
    assert '"writer"' in status, "even root must not publish to the fleet"
    assert "gpuprobe.shared-optin=232448" in (home / "gpuprobe").read_text()


def test_a_hub_takes_its_arguments_and_asks_for_its_certificate(home):
    arguments = local_arguments(rendered("Deployment"), home)
    assert "tls.crt: No such file" in run(BUILD / "bin/gpuprobed", *arguments, status=2).stderr
