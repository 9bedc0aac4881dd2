"""Recursion with nothing to aggregate: each grid is one block, and launches one child."""

import numpy as np

SIZES = {"small": 4, "large": 24}
THREADS = 128


def make(size: str) -> dict:
    levels = SIZES[size]
    want = np.arange(THREADS, dtype=np.uint32)
    for level in range(1, levels):
        want = want * np.uint32(3) + np.uint32(level)
    shape = {"grid": [1], "block": [THREADS]}
    return {
        "buffers": {"data": np.zeros_like(want)},
        "launches": [{"kernel": "descend", **shape, "args": ["data", 0, levels]}],
        "expect": {"data": {"value": want}},
    }
