"""The Triton kernels of frameworks.py."""

import triton
import triton.language as tl


@triton.jit
def matmul(a, b, c, size: tl.constexpr, tile: tl.constexpr):
    rows = tl.program_id(0) * tile + tl.arange(0, tile)
    columns = tl.program_id(1) * tile + tl.arange(0, tile)
    inner = tl.arange(0, 32)
    total = tl.zeros((tile, tile), dtype=tl.float32)
    for k in range(0, size, 32):
        left = tl.load(a + rows[:, None] * size + (k + inner)[None, :])
        right = tl.load(b + (k + inner)[:, None] * size + columns[None, :])
        total += tl.dot(left, right)
    tl.store(c + rows[:, None] * size + columns[None, :], total)


@triton.jit
def row_sums(x, width: tl.constexpr):
    """Nearly all of its time is in library code that is inlined at one line."""
    row = x + tl.program_id(0) * width + tl.arange(0, width)
    values = tl.load(row)
    total = 0.0
    for _ in range(512):
        total = tl.sum(values + total * 1e-6, axis=0)
    tl.store(row, values + total)
