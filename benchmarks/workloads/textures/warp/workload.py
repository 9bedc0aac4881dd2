"""A bilinear warp of a float image."""

from math import ceil
from pathlib import Path
from runpy import run_path

import numpy as np

sample = run_path(str(Path(__file__).parents[1] / "filtering.py"))["sample"]
SIZES = {"small": (120, 68), "large": (2560, 1440)}  # width, height


def make(size: str) -> dict:
    width, height = SIZES[size]
    image = np.random.default_rng(31).random((height, width), np.float32)
    c, s = 0.8125, 0.375
    v, u = np.mgrid[:height, :width] - np.array([height, width])[:, None, None] / 2
    want = sample(image, [s * u + c * v + height / 2, c * u - s * v + width / 2])
    shape = {"grid": [ceil(width / 16), ceil(height / 16)], "block": [16, 16]}
    return {
        "buffers": {"out": np.zeros_like(image)},
        "textures": {"image": {"texels": image, "sampler": {"filter": "linear"}}},
        "launches": [{"kernel": "warp", **shape, "args": ["out", "image", width, height, c, s]}],
        "expect": {"out": {"value": want, "atol": 2 / 256}},  # CUDA's weights have 8 bits
    }
