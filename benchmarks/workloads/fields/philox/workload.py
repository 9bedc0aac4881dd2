"""Random numbers: walks whose steps come from Philox4x32-10, four steps for each draw."""

from math import ceil

import numpy as np

SIZES = {"small": (1_000, 4), "large": (50_000, 24)}  # walkers, draws
SEED = 25
LOW = np.uint64(0xFFFFFFFF)


def philox(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """The words of counter (x, y, 0, 0), held in uint64 so that the products are exact."""
    z = w = np.zeros_like(x)
    for i in range(10):
        key_x, key_y = (SEED + i * 0x9E3779B9) % 2**32, i * 0xBB67AE85 % 2**32
        first, second = x * 0xD2511F53, z * 0xCD9E8D57
        x, y, z, w = second >> 32 ^ y ^ key_x, second & LOW, first >> 32 ^ w ^ key_y, first & LOW
    return [x, y, z, w]


def make(size: str) -> dict:
    walkers, draws = SIZES[size]
    walker = np.arange(walkers, dtype=np.uint64)
    want = np.zeros(walkers)
    for draw in range(draws):
        for bits in philox(walker, np.full_like(walker, draw)):
            want += (bits >> 8) / 2**24 - 0.5
    return {
        "buffers": {"position": np.zeros(walkers, np.float32)},
        "launches": [
            {
                "kernel": "random_walk",
                "grid": [ceil(walkers / 256)],
                "block": [256],
                "args": ["position", walkers, draws, SEED],
            }
        ],
        "expect": {"position": {"value": want, "rtol": 1e-5, "atol": 1e-5}},
    }
