"""On a GPU, with the wheel and the four frameworks installed: pytest tests/gpu/python"""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import gpuprobe
import kernels
import numpy
import pytest
import torch
import triton
from numba import cuda

N = 100_000
EXAMPLES = Path(__file__).parents[3] / "examples"
Launcher = Callable[[Any, Any, int], object]


@pytest.fixture(autouse=True)
def home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("GPUPROBE_HOME", str(tmp_path))


def command(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "gpuprobe", *arguments], check=True)


def make(framework: str) -> tuple[Any, Launcher, torch.Tensor]:
    x = torch.zeros(N, device="cuda")
    if framework == "cupy":
        kernel, args = kernels.in_cupy(), (cupy.asarray(x), numpy.int32(N))
        return kernel, lambda grid, block, shared: kernel(grid, block, args, shared_mem=shared), x
    if framework == "torch":
        kernel = kernels.in_torch()
        return kernel, lambda grid, block, shared: kernel(grid, block, [x, N], shared), x
    kernel, args = kernels.in_numba(), (cuda.as_cuda_array(x), N)
    gpuprobe.bind(kernel, args=args)
    return kernel, lambda grid, block, shared: kernel[grid, block, 0, shared](*args), x


def accepted(launch: Callable[..., object], *arguments: object) -> bool:
    try:
        launch(*arguments)
    except Exception:  # Each framework has its own.
        return False
    return True


@pytest.mark.parametrize("framework", ["cupy", "numba", "torch"])
def test_check_agrees_with_the_launch(framework: str) -> None:
    kernel, launch, _ = make(framework)
    for grid in [(200, 1, 1), (1, 65535, 1), (1, 65536, 1)]:
        for block in [(32, 1, 1), (1024, 1, 1), (1025, 1, 1), (1, 1, 65)]:
            for shared in [0, 48 * 1024 - 1, 48 * 1024 + 1]:
                verdict = gpuprobe.check(kernel, grid, block, shared)
                assert bool(verdict) == accepted(launch, grid, block, shared), verdict


@pytest.mark.parametrize("framework", ["cupy", "numba", "torch"])
def test_a_configured_launch_covers_every_element(framework: str) -> None:
    kernel, launch, x = make(framework)
    launch(*gpuprobe.configure(kernel, N, shared_per_block=100_000)[:3])
    torch.cuda.synchronize()
    assert x.sum().item() == N


@pytest.mark.parametrize("framework", ["cupy", "numba"])
def test_a_pin_for_the_frameworks_cubin_is_served(framework: str, tmp_path: Path) -> None:
    kernel, launch, x = make(framework)
    (tmp_path / "k.cubin").write_bytes(gpuprobe.bind(kernel).image or b"")
    command("params", "pin", tmp_path / "k.cubin", "*increment*", "--block=64")
    config = gpuprobe.bind(make(framework)[0]).configure(N)
    assert (config.block, config.basis) == ((64, 1, 1), "pinned")
    launch(*config[:3])
    torch.cuda.synchronize()
    assert x.sum().item() == N


def test_a_cupy_template_is_identified_and_a_cooperative_kernel_is_judged_as_one() -> None:
    source = "template <class T> __global__ void zero(T* x) { *x = 0; }"
    module = cupy.RawModule(code=source, name_expressions=["zero<int>"])
    assert gpuprobe.bind(module.get_function("zero<int>")).store.endswith("gpuprobe.db")
    assert gpuprobe.check(kernels.in_cupy(), 100_000, 1024)
    assert not gpuprobe.check(kernels.in_cupy(enable_cooperative_groups=True), 100_000, 1024)


@pytest.mark.parametrize("num_ctas", [1, 2])
def test_a_triton_kernel_needs_only_its_grid(num_ctas: int) -> None:
    x = torch.zeros(N, device="cuda")
    compiled = kernels.in_triton.warmup(x, N, 1024, grid=(1,), num_ctas=num_ctas)
    kernel = gpuprobe.bind(compiled)
    assert kernel.store.endswith("gpuprobe.db")
    for grid in [(99, 1, 1), (1, 65535, 1), (1, 65536, 1)]:
        assert bool(kernel.check(grid)) == accepted(compiled[grid], x, N, 1024)
    assert not kernel.check(1, block=64)


def test_the_hook_saves_an_autotuner_that_would_raise() -> None:
    def launch(wrap: Callable[[Any], Any]) -> Any:
        configs = [triton.Config({"BLOCK": block}) for block in (1, 256)]
        tuner = wrap(triton.autotune(configs, key=[])(kernels.in_triton))
        tuner[lambda meta: (1, triton.cdiv(N, meta["BLOCK"]))](torch.zeros(N, device="cuda"), N)
        return tuner.best_config.kwargs

    assert not accepted(launch, lambda tuner: tuner)
    assert launch(gpuprobe.triton.prune) == {"BLOCK": 256}


def test_looked_up_values_launch() -> None:
    kernel, launch, _ = make("cupy")
    command("params", "add", EXAMPLES / "hvm.toml")
    values = gpuprobe.lookup("hvm.evaluator")
    values.apply(kernel)
    assert values.shared == values["L"] * 12 > 48 * 1024
    launch(values.grid, values.block, values.shared)


@pytest.mark.parametrize("framework", ["cupy", "numba", "torch"])
def test_the_guard_names_the_users_line(framework: str) -> None:
    _, launch, _ = make(framework)
    with gpuprobe.guard.on():
        assert not accepted(launch, (1, 70000, 1), (32, 1, 1), 0)
    (report,) = gpuprobe.guard.reports()
    assert report.place.startswith(__file__) and "lambda grid, block" in report.place


def test_the_guard_names_a_triton_launch_and_follows_backward() -> None:
    x = torch.zeros(N, device="cuda")
    with gpuprobe.guard.on():
        with pytest.raises(RuntimeError):
            kernels.in_triton[(1, 70000)](x, N, 256)
        torch.ones(8, device="cuda", requires_grad=True).sin().sum().backward()
    (report,) = gpuprobe.guard.reports()
    assert report.place.endswith("kernels.in_triton[(1, 70000)](x, N, 256)")


def test_no_grpc_or_protobuf_was_loaded() -> None:
    mapped = Path("/proc/self/maps").read_text()
    assert "libgrpc" not in mapped and "libprotobuf" not in mapped
