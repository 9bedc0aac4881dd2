"""A saturating sum over bytes."""

from math import ceil

import numpy as np

SIZES = {"small": 100_000, "large": 60_000_000}


def make(size: str) -> dict:
    n = SIZES[size]
    rng = np.random.default_rng(1)
    x = rng.integers(0, 256, n, dtype=np.uint8)
    return {
        "buffers": {"x": x, "y": np.zeros_like(x)},
        "launches": [
            {
                "kernel": "brighten",
                "grid": [ceil(n / 256)],
                "block": [256],
                "args": ["y", "x", 40, n],
            }
        ],
        "expect": {"y": {"value": np.minimum(x, 215) + np.uint8(40)}},
    }
