"""Tall blocks need too much shared memory, and short ones too tall a grid: both are dropped."""

import gpuprobe
import torch
import triton
import triton.language as tl


def report(config: triton.Config, findings: str) -> None:
    print(f"dropped {config.kwargs}: {findings.splitlines()[0]}")


@gpuprobe.triton.prune(on_drop=report)
@triton.autotune(
    [triton.Config({"ROWS": rows}, num_warps=8) for rows in (16, 64, 128, 1024)], key=["rows"]
)
@triton.jit
def project(x, weights, out, rows, ROWS: tl.constexpr):
    row = tl.program_id(1).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    inner, column = tl.arange(0, 128), tl.arange(0, 16)[None, :]
    left = tl.load(x + row * 128 + inner[None, :], mask=row < rows)
    right = tl.load(weights + inner[:, None] * 16 + column)
    tl.store(out + row * 16 + column, tl.dot(left, right), mask=row < rows)


rows = 2_000_000
x = torch.ones(rows, 128, device="cuda", dtype=torch.float16)
weights = torch.ones(128, 16, device="cuda", dtype=torch.float16)
out = torch.empty(rows, 16, device="cuda")
project[lambda meta: (1, triton.cdiv(rows, meta["ROWS"]))](x, weights, out, rows)
print("chose", project.best_config.kwargs, "and got", out.mean().item())
