"""PyTorch, Triton and Numba programs for the dry run, chosen by the first argument."""

import sys

import torch
from torch import nn
from torch.nn import functional


def train(model, inputs, steps=2):
    model = model.cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(steps):
        output = model(inputs.cuda())
        loss = (output[0] if isinstance(output, tuple) else output).float().square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    print(loss.item())  # first read


def transformer():
    layer = nn.TransformerEncoderLayer(256, 4, batch_first=True)
    train(nn.Sequential(nn.Embedding(1000, 256), layer), torch.randint(1000, (8, 128)))


def convolution():
    layers = [nn.Conv2d(3, 32, 3), nn.BatchNorm2d(32), nn.ReLU(), nn.MaxPool2d(2)]
    train(nn.Sequential(*layers), torch.randn(8, 3, 64, 64))


def lstm():
    train(nn.LSTM(32, 64, 2, bidirectional=True, proj_size=16), torch.randn(20, 4, 32))


def attention():
    query = torch.randn(2, 8, 512, 64, device="cuda", dtype=torch.half, requires_grad=True)
    functional.scaled_dot_product_attention(query, query, query, is_causal=True).sum().backward()
    query.detach().flatten().float().sort().values.topk(10)


def linear_algebra():
    matrix = torch.randn(64, 64, device="cuda")
    torch.linalg.inv(matrix)
    torch.fft.fft(matrix)


def graph():
    x = torch.randn(64, 64, device="cuda")
    x @ x
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        (x @ x).relu()
    captured.replay()


def compiled():
    x = torch.randn(512, 1024, device="cuda", requires_grad=True)
    torch.compile(lambda x: (x.softmax(-1) * x).sum())(x).backward()


def weights(gibibytes):
    return [torch.empty(1 << 30, dtype=torch.uint8, device="cuda") for _ in range(int(gibibytes))]


def triton_matmul(stages):
    global tl
    import triton
    import triton.language as tl

    @triton.jit
    def matmul(a, b, c, n, m_tile: tl.constexpr, n_tile: tl.constexpr, k_tile: tl.constexpr):
        rows = tl.program_id(0) * m_tile + tl.arange(0, m_tile)
        columns = tl.program_id(1) * n_tile + tl.arange(0, n_tile)
        steps = tl.arange(0, k_tile)
        total = tl.zeros((m_tile, n_tile), tl.float32)
        for k in range(0, n, k_tile):
            left = tl.load(a + rows[:, None] * n + (k + steps)[None, :])
            right = tl.load(b + (k + steps)[:, None] * n + columns[None, :])
            total = tl.dot(left, right, total)
        tl.store(c + rows[:, None] * n + columns[None, :], total.to(tl.float16))

    x = torch.empty(1024, 1024, device="cuda", dtype=torch.half)
    matmul[8, 4](x, x, x.clone(), 1024, 128, 256, 64, num_stages=int(stages), num_warps=8)  # tiles


def numba_kernel(threads):
    global cuda
    from numba import cuda

    @cuda.jit
    def double(x):
        x[cuda.grid(1)] *= 2

    double[1, int(threads)](cuda.device_array(4096))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
