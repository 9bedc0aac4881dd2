"""Four children, each of which fills the device and is bound by memory."""

import numpy as np

SIZES = {"small": 100_000, "large": 8_000_000}
PARTS = 4


def make(size: str) -> dict:
    count = SIZES[size]
    values = np.random.default_rng(41).random(PARTS * count, np.float32)
    shape = {"grid": [1], "block": [PARTS]}
    return {
        "buffers": {"values": values, "out": np.zeros_like(values)},
        "launches": [{"kernel": "for_each_part", **shape, "args": [count, "values", "out"]}],
        "expect": {"out": {"value": 2 * values}},
    }
