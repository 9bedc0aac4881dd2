"""Sorting: a bitonic network over random 32-bit keys, in shared and in global memory."""

import numpy as np

SIZES = {"small": 11, "large": 18}  # log2 of the number of keys
THREADS = 256
LOG_TILE = 9


def make(size: str) -> dict:
    log_count = SIZES[size]
    unsorted = np.random.default_rng(23).integers(0, 2**32, 2**log_count, np.uint32)
    shape = {"grid": [unsorted.size // (2 * THREADS)], "block": [THREADS]}
    launches = [{"kernel": "sort_tiles", **shape, "args": ["unsorted", "keys"]}]
    for stage in range(LOG_TILE + 1, log_count + 1):
        launches += [
            {"kernel": "merge_global", **shape, "args": ["keys", 2**stage, 2**step]}
            for step in reversed(range(LOG_TILE, stage))
        ]
        launches.append({"kernel": "merge_tiles", **shape, "args": ["keys", 2**stage]})
    return {
        "buffers": {"unsorted": unsorted, "keys": np.zeros_like(unsorted)},
        "launches": launches,
        "expect": {"keys": {"value": np.sort(unsorted)}},
    }
