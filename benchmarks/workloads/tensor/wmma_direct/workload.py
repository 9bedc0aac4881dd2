"""Half-precision matrix product with WMMA: a warp for each tile, and no shared memory."""

from math import ceil

import numpy as np

SIZES = {"small": (512, 528, 480), "large": (2048, 2112, 1920)}  # m, n, k


def make(size: str) -> dict:
    m, n, k = SIZES[size]
    rng = np.random.default_rng(7)
    a = rng.uniform(-1, 1, (m, k)).astype(np.float16)
    b = rng.uniform(-1, 1, (k, n)).astype(np.float16)
    product = a.astype(np.float64) @ b.astype(np.float64)
    return {
        "buffers": {"a": a, "b": b, "c": np.zeros((m, n), np.float32)},
        "launches": [
            {
                "kernel": "wmma_direct",
                "grid": [ceil(n / 64), ceil(m / 64)],
                "block": [128, 4],
                "args": ["a", "b", "c", m, n, k],
            }
        ],
        "expect": {"c": {"value": product, "rtol": 1e-4, "atol": 1e-3}},
    }
