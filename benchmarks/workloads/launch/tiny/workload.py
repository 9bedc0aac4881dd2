"""One launch of next to no work, from submit to finish."""

import numpy as np

SIZES = {"small": 1, "large": 16}  # blocks
BLOCK = 64


def make(size: str) -> dict:
    n = SIZES[size] * BLOCK
    return {
        "buffers": {"out": np.zeros(n, np.int32)},
        "launches": [
            {"kernel": "tiny", "grid": [SIZES[size]], "block": [BLOCK], "args": ["out", 7]}
        ],
        "expect": {"out": {"value": np.arange(n) + 7}},
    }
