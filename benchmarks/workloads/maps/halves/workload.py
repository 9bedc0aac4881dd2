"""A product over halves, rounded once."""

from math import ceil

import numpy as np

SIZES = {"small": 100_000, "large": 60_000_000}


def make(size: str) -> dict:
    n = SIZES[size]
    rng = np.random.default_rng(1)
    x = rng.random(n, dtype=np.float32).astype(np.float16)
    return {
        "buffers": {"x": x, "y": np.zeros_like(x)},
        "launches": [
            {"kernel": "scale", "grid": [ceil(n / 256)], "block": [256], "args": ["y", "x", 1.5, n]}
        ],
        "expect": {"y": {"value": (x.astype(np.float32) * 1.5).astype(np.float16)}},
    }
