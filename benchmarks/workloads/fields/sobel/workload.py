"""Image bytes: interleaved RGB to grey, then Sobel edges with clamped borders."""

from math import ceil

import numpy as np

SIZES = {"small": (120, 68), "large": (2560, 1440)}  # width, height


def make(size: str) -> dict:
    width, height = SIZES[size]
    rgb = np.random.default_rng(21).integers(0, 256, (height, width, 3), np.uint8)
    grey = (rgb @ np.array([77, 150, 29], np.int32) + 128) >> 8
    p = np.pad(grey, 1, mode="edge")
    across, down = p[:, 2:] - p[:, :-2], p[2:] - p[:-2]
    gx = across[:-2] + 2 * across[1:-1] + across[2:]
    gy = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    shape = {"grid": [ceil(width / 32), ceil(height / 8)], "block": [32, 8]}
    blank = np.zeros((height, width), np.uint8)
    return {
        "buffers": {"rgb": rgb, "grey": blank, "edges": blank},
        "launches": [
            {"kernel": "to_grey", **shape, "args": ["rgb", "grey", width, height]},
            {"kernel": "sobel", **shape, "args": ["grey", "edges", width, height]},
        ],
        "expect": {"edges": {"value": np.minimum((abs(gx) + abs(gy)) // 4, 255)}},
    }
