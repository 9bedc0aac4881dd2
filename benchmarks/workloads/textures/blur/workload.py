"""Point sampling of neighbouring texels: a box blur with clamped borders."""

from math import ceil

import numpy as np

SIZES = {"small": (120, 68), "large": (2560, 1440)}  # width, height


def make(size: str) -> dict:
    width, height = SIZES[size]
    image = np.random.default_rng(34).random((height, width), np.float32)
    padded = np.pad(image.astype(np.float64), 2, mode="edge")
    want = sum(padded[y : y + height, x : x + width] for y in range(5) for x in range(5)) / 25
    shape = {"grid": [ceil(width / 32), ceil(height / 8)], "block": [32, 8]}
    return {
        "buffers": {"out": np.zeros_like(image)},
        "textures": {"image": {"texels": image, "sampler": {}}},
        "launches": [{"kernel": "blur", **shape, "args": ["out", "image", width, height]}],
        "expect": {"out": {"value": want, "rtol": 1e-5}},
    }
