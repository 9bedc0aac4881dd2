"""Half-precision matrix product with WMMA: pieces in shared memory, and eight tiles for a warp."""

import numpy as np

SIZES = {"small": (512, 512, 480), "large": (4096, 4096, 1024)}  # m, n, k
TILE = 128


def make(size: str) -> dict:
    m, n, k = SIZES[size]
    rng = np.random.default_rng(7)
    a = rng.uniform(-1, 1, (m, k)).astype(np.float16)
    b = rng.uniform(-1, 1, (n, k)).astype(np.float16)
    product = a.astype(np.float64) @ b.astype(np.float64).T
    return {
        "buffers": {"a": a, "b": b, "c": np.zeros((m, n), np.float32)},
        "launches": [
            {
                "kernel": "wmma_staged",
                "grid": [n // TILE, m // TILE],
                "block": [256],
                "args": ["a", "b", "c", n, k],
            }
        ],
        "expect": {"c": {"value": product, "rtol": 1e-4, "atol": 1e-3}},
    }
