"""Four children, each of which fills the device and spends its time at barriers."""

import numpy as np

SIZES = {"small": 400, "large": 16_000}  # blocks in a child
PARTS = 4


def make(size: str) -> dict:
    blocks = SIZES[size]
    values = np.random.default_rng(43).integers(0, 1000, (PARTS * blocks, 256), np.int32)
    want = values.sum(1, np.int32)
    shape = {"grid": [1], "block": [PARTS]}
    return {
        "buffers": {"values": values, "sums": np.zeros_like(want)},
        "launches": [{"kernel": "for_each_part", **shape, "args": [blocks, "values", "sums"]}],
        "expect": {"sums": {"value": want}},
    }
