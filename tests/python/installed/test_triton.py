"""The hook on the few parts of Triton that it uses. tests/gpu/python runs it on the real one."""

from types import SimpleNamespace
from typing import Any

import gpuprobe
import pytest
from harness import CUBIN
from stand_in import load


def source(rows: int, ROWS: int, SPLIT: int = 1) -> None: ...


def compiled(_rows: int, *, num_warps: int, num_ctas: int, **_options: object) -> SimpleNamespace:
    return SimpleNamespace(
        _init_handles=lambda: None,
        function=load("regs_b"),
        asm={"cubin": CUBIN.read_bytes()},
        metadata=SimpleNamespace(num_warps=num_warps, shared=0, num_ctas=num_ctas),
    )


def config(rows: int, warps: int = 4, blocks: int = 1) -> SimpleNamespace:
    options = {"ROWS": rows, "num_warps": warps, "num_ctas": blocks}
    return SimpleNamespace(all_kwargs=lambda: options)


def pruned(configs: list[SimpleNamespace], earlier: Any = None, **options: Any) -> Any:
    tuner = SimpleNamespace(fn=SimpleNamespace(fn=source, run=compiled), early_config_prune=earlier)
    return gpuprobe.triton.prune(**options)(tuner).early_config_prune(
        configs, {"rows": 1 << 20}, grid=lambda meta: (meta["SPLIT"], meta["rows"] // meta["ROWS"])
    )


def test_too_many_warps_and_too_tall_a_grid_are_dropped() -> None:
    good = [config(32), config(32, warps=24), config(32, blocks=2), config(32, blocks=16)]
    reasons: list[str] = []
    configs = [config(16), *good, config(32, warps=32)]
    assert pruned(configs, on_drop=lambda _, why: reasons.append(why)) == good
    assert [why.split("/")[0] for why in reasons] == ["error[grid", "error[registers"]


def test_the_users_own_hook_runs_first() -> None:
    configs = [config(32), config(64)]
    assert pruned(configs, lambda given, *_, **__: given[1:]) == configs[1:]


def test_with_nothing_left_the_error_gives_a_finding() -> None:
    with pytest.raises(gpuprobe.Error, match=r"error\[grid/"):
        pruned([config(16)])
