"""Keeps Triton's autotuner from trying configurations that cannot launch."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

from ._frameworks import find_loaded
from ._kernel import Kernel
from ._native import Error


def _grid_of(tuner: Any, arguments: dict[str, Any], grid: Any) -> Any:
    """Calls a grid function as Triton does: with every argument, heuristic and default."""
    if not callable(grid):
        return grid
    layer = tuner.fn
    while not inspect.isfunction(layer):
        for name, heuristic in getattr(layer, "values", {}).items():
            arguments[name] = heuristic(dict(arguments))
        layer = layer.fn
    parameters = inspect.signature(layer).parameters
    return grid({name: arguments.get(name, each.default) for name, each in parameters.items()})


def _objection(
    tuner: Any, config: Any, named: dict[str, Any], kwargs: dict[str, Any]
) -> str | None:
    options = {**kwargs, **config.all_kwargs(), "warmup": True}
    try:
        # Triton keeps what it compiles, so the autotuner does not pay for this again.
        compiled = tuner.fn.run(*named.values(), **options)
    except sys.modules["triton"].TritonError:
        # The autotuner knows which of these to skip and which to raise.
        return None
    if hasattr(compiled, "result"):
        compiled = compiled.result()
    if not hasattr(compiled, "_init_handles"):  # Triton's interpreter compiles nothing.
        return None
    try:
        loaded = find_loaded(compiled)
    except Error as error:
        return str(error)
    grid = _grid_of(tuner, {**named, **options}, kwargs.get("grid") or (1,))
    if 0 in grid:  # Triton skips an empty launch.
        return None
    verdict = Kernel(loaded, loaded.image(), ask_store=False).check(grid)
    return verdict.text if verdict.verdict == "fails" else None


def prune(autotuner: Any = None, *, on_drop: Callable[[Any, str], object] | None = None) -> Any:
    """Goes above @triton.autotune, and drops the configurations whose launch would be refused.

    It runs after the autotuner's own early_config_prune. `on_drop` is given each dropped
    configuration and the findings. If none is left, the launch raises Error.
    """
    if autotuner is None:
        return functools.partial(prune, on_drop=on_drop)
    if not hasattr(autotuner, "early_config_prune"):
        raise TypeError("@gpuprobe.triton.prune goes directly above @triton.autotune")
    earlier = autotuner.early_config_prune

    def hook(configs: list[Any], named: dict[str, Any], /, **kwargs: Any) -> list[Any]:
        kept = []
        objection = None
        for config in earlier(configs, named, **kwargs) if earlier else configs:
            objection = _objection(autotuner, config, named, kwargs)
            if objection is None:
                kept.append(config)
            elif on_drop:
                on_drop(config, objection)
        if objection and not kept:
            raise Error(f"no configuration can launch; of the last:\n{objection}")
        return kept

    autotuner.early_config_prune = hook
    return autotuner
