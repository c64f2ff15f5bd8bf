import gc
import math
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import gpuprobe
import pytest
from gpuprobe import database
from harness import BUILD, CUBIN, HVM, run, serving, tool
from stand_in import command, driver, load, opt_in, use_context


def pin(block: int) -> None:
    command("params", "pin", CUBIN, "plain", f"--block={block}")


def test_one_thread_over_the_kernels_limit_fails() -> None:
    kernel = gpuprobe.bind(load("regs_b"))
    assert kernel.check(grid=1, block=768)[:3] == ("ok", "cudaSuccess", 1)
    verdict = kernel.check(grid=(2, 2), block=[769, 1, 1])
    assert not verdict and verdict.verdict == "fails"
    assert (verdict.findings[0].requested, verdict.findings[0].limit) == (769, 768)
    assert verdict.findings[0].code in str(verdict)


def test_clusters_and_cooperative_launches_are_judged() -> None:
    assert gpuprobe.bind(load("plain")).check(4, 32, cluster=2).verdict == "ok"
    kernel = gpuprobe.bind(load("plain"), image=CUBIN)
    assert kernel.check(4, 32, cluster=2) and not kernel.check(3, 32, cluster=2)
    assert kernel.check(264, 1024, cooperative=True)
    assert not kernel.check(265, 1024, cooperative=True)


def test_configure_covers_the_elements_and_raises_the_opt_in() -> None:
    function = load("plain")
    kernel = gpuprobe.bind(function)
    assert not kernel.check(1, 32, 100_000)
    launch = kernel.configure((1920, 1080), shared_per_block=100_000)
    assert launch.grid[0] * launch.block[0] >= 1920 and launch.grid[1] * launch.block[1] >= 1080
    assert (launch.shared, launch.basis, opt_in(function)) == (100_000, "model", 100_000)
    assert kernel.check(launch.grid, launch.block, launch.shared)
    with pytest.raises(gpuprobe.Error):
        kernel.configure(10, shared_per_block=1 << 20)


@pytest.mark.parametrize("grid", [1.5, "12", None, (), (1, 1, 1, 1), (1, 2.0), 1 << 64])
def test_what_is_no_dimension_raises(grid: Any) -> None:
    with pytest.raises((TypeError, ValueError, OverflowError)):
        gpuprobe.check(load("plain"), grid, 32)


@pytest.mark.parametrize("grid", [0, -1, (1, 65536), (1 << 32) + 1])
def test_a_grid_out_of_range_is_never_accepted(grid: Any) -> None:
    assert not gpuprobe.check(load("plain"), grid, 32)


@pytest.mark.parametrize("kernel", ["plain", None, print, 2.0, True])
def test_what_is_no_kernel_raises(kernel: object) -> None:
    with pytest.raises(TypeError, match="is not a CUDA kernel"):
        gpuprobe.bind(kernel)


def test_a_pin_is_served_and_changes_only_at_refresh(home: Path) -> None:
    pin(64)
    kernel = gpuprobe.bind(load("plain"), image=CUBIN)
    assert kernel.configure(6400) == ((100, 1, 1), (64, 1, 1), 0, "pinned")
    assert kernel.store == str(home / "gpuprobe.db")
    pin(32)
    assert kernel.configure(6400).block == (64, 1, 1)
    kernel.refresh()
    assert kernel.configure(6400).block == (32, 1, 1)
    assert gpuprobe.bind(load("plain")).configure(6400).basis == "model"


def test_a_pin_outlasts_the_counter_in_a_numba_kernels_name(home: Path) -> None:
    first, again, other = "_ZN1m1kB2v1B3cw5Ev", "_ZN1m1kB3v12B3cw5Ev", "_ZN1m1kB2v2B3cw6Ev"
    source, cubin = home / "k.cu", home / "k.cubin"
    kernels = (f'extern "C" __global__ void {name}() {{}}\n' for name in (first, again, other))
    source.write_text("".join(kernels))
    run(tool("nvcc"), "-arch=sm_90", "-cubin", source, "-o", cubin)
    command("params", "pin", cubin, first, "--block=64")
    for name, basis in ((again, "pinned"), (other, "model")):
        assert gpuprobe.bind(load(name, cubin), image=cubin).configure(6400).basis == basis


def test_a_daemon_serves_values_with_no_grpc_here_and_may_go_away(
    home: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("GPUPROBE_ADDRESS", f"unix:{home}/gpuprobe.sock")
    with serving(home / "gpuprobe.sock", BUILD / "bin/gpuprobed"):
        pin(64)
        kernel = gpuprobe.bind(load("plain"), image=CUBIN.read_bytes())
    assert kernel.store.startswith("gpuprobed at ")
    mapped = Path("/proc/self/maps").read_text()
    assert [name for name in ("libgrpc", "libprotobuf", "libsqlite") if name in mapped] == []
    symbols = run("nm", "--dynamic", "--defined-only", gpuprobe._native.__file__).stdout
    assert symbols.split()[2:] == ["PyInit__native"]

    with pytest.raises(gpuprobe.Error, match=r"gpuprobe\.sock"):
        kernel.refresh()
    assert kernel.configure(6400).basis == "pinned"
    late = gpuprobe.bind(load("plain"), image=CUBIN)
    assert late.configure(6400).basis == "model" and late.store.startswith("none: ")


def test_threads_and_forked_children_get_stored_values() -> None:
    def basis(_: object = None) -> str:
        return gpuprobe.bind(load("plain"), image=CUBIN).configure(6400).basis

    pin(64)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(basis, range(8))) == {"pinned"}
    stored = database.values()
    assert len(stored) == 1
    # A forked child cannot use CUDA, but it can still ask the store.
    if (child := os.fork()) == 0:
        try:
            os._exit(database.values() != stored)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def test_a_kernel_from_before_a_reset_is_unknown() -> None:
    kernel = gpuprobe.bind(load("plain"))
    driver.cuDevicePrimaryCtxReset_v2(0)
    use_context()
    verdict = kernel.check(1, 32)
    assert not verdict and verdict.verdict == "unknown" and "bind it again" in verdict.unchecked[0]


def test_lookup_solves_a_stored_spec_on_a_thread_without_a_context() -> None:
    with pytest.raises(gpuprobe.Error, match="params add"):
        gpuprobe.lookup("hvm.evaluator")
    command("params", "add", HVM)
    with ThreadPoolExecutor(1) as pool:
        values = pool.submit(gpuprobe.lookup, "hvm.evaluator").result()
    assert dict(values) == {"L": 8192, "G": 1 << 29}
    assert (math.prod(values.block or ()), values.shared) == (128, 8192 * 12)
    function = load("plain")
    values.apply(function)
    assert opt_in(function) == values.shared


def test_call_reaches_every_method_and_raises_the_services_words() -> None:
    assert gpuprobe.call("Devices")["devices"][0]["multiprocessors"] == 132
    with pytest.raises(gpuprobe.Error, match="did you mean 'Devices'"):
        gpuprobe.call("Devises")


def test_calls_leak_no_objects() -> None:
    kernel = gpuprobe.bind(load("plain"))

    def blocks_after_calls() -> int:
        for size in range(1000, 3000):
            kernel.configure((size, size))
            kernel.check([size, 2], 32)
            kernel.check(size, 2048)
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after_calls()
    assert blocks_after_calls() - before < 100
