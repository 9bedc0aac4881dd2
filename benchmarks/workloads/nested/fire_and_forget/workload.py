"""A child for each segment of 1 to 128 numbers, in no order."""

from math import ceil

import numpy as np

SIZES = {"small": 1_000, "large": 20_000}


def make(size: str) -> dict:
    segments = SIZES[size]
    rng = np.random.default_rng(40)
    offsets = np.concatenate([[0], rng.integers(1, 129, segments).cumsum()]).astype(np.int32)
    values = rng.random(offsets[-1], np.float32)
    shape = {"grid": [ceil(segments / 256)], "block": [256]}
    return {
        "buffers": {"offsets": offsets, "values": values, "out": np.zeros_like(values)},
        "launches": [
            {"kernel": "for_each_segment", **shape, "args": [segments, "offsets", "values", "out"]}
        ],
        "expect": {"out": {"value": 2 * values}},
    }
