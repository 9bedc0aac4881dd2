"""Time checked mode beside Numba's CUDA simulator, on a tiled matrix product.

Needs the lanewise package, and Numba with NUMBA_ENABLE_CUDASIM=1. Neither time includes compiling.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numba import config, cuda

import lanewise as lw

TILE = 16
SOURCE = Path(__file__).parents[1] / "workloads/cpu/matmul_tiled/kernel.cu"


def matmul_tiled(a: Any, b: Any, c: Any, m: int, n: int, k: int) -> None:
    """SOURCE, for sizes that are multiples of the tile."""
    a_tile = cuda.shared.array((TILE, TILE), np.float32)
    b_tile = cuda.shared.array((TILE, TILE), np.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    column, row = cuda.grid(2)
    total = np.float32(0)
    for base in range(0, k, TILE):
        a_tile[y, x] = a[row, base + x]
        b_tile[y, x] = b[base + y, column]
        cuda.syncthreads()
        for p in range(TILE):
            total += a_tile[y, p] * b_tile[p, x]
        cuda.syncthreads()
    c[row, column] = total


def seconds(launch: Callable[[Any, Any, Any], object], n: int) -> float:
    a, b = np.random.default_rng(1).uniform(-1, 1, (2, n, n)).astype(np.float32)
    c = np.zeros_like(a)
    start = time.perf_counter()
    launch((n // TILE, n // TILE), (TILE, TILE), (a, b, c, n, n, n))
    elapsed = time.perf_counter() - start
    np.testing.assert_allclose(c, a @ b, atol=1e-3)
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[32, 64])
    if not config.ENABLE_CUDASIM:
        parser.error("set NUMBA_ENABLE_CUDASIM=1")
    checked = lw.Device.cpu().compile_file(SOURCE, check=True).kernel("matmul_tiled")
    seconds(checked, TILE)
    simulated = cuda.jit(matmul_tiled)
    print(f"{'n':>5} {'simulator, s':>13} {'checked, s':>11} {'ratio':>7}")
    for n in parser.parse_args().sizes:
        theirs = seconds(lambda grid, block, arguments: simulated[grid, block](*arguments), n)
        ours = seconds(checked, n)
        print(f"{n:5} {theirs:13.3f} {ours:11.4f} {theirs / ours:7.0f}")


if __name__ == "__main__":
    main()
