"""A bilinear warp of an 8-bit colour image that wraps around."""

from math import ceil
from pathlib import Path
from runpy import run_path

import numpy as np

sample = run_path(str(Path(__file__).parents[1] / "filtering.py"))["sample"]
SIZES = {"small": (120, 68), "large": (2560, 1440)}  # width, height


def make(size: str) -> dict:
    width, height = SIZES[size]
    image = np.random.default_rng(32).integers(0, 256, (height, width, 4), np.uint8)
    v, u = np.mgrid[:height, :width] / np.array([height, width])[:, None, None]
    places = [height * (1.25 * v - 0.25 * u * u), width * (1.25 * u + 0.25 * v * v)]
    sampler = {
        "filter": "linear",
        "address": "wrap",
        "normalized_coordinates": True,
        "normalized_read": True,
    }
    shape = {"grid": [ceil(width / 16), ceil(height / 16)], "block": [16, 16]}
    return {
        "buffers": {"out": np.zeros((height, width, 4), np.float32)},
        "textures": {"image": {"texels": image, "channels": 4, "sampler": sampler}},
        "launches": [{"kernel": "twist", **shape, "args": ["out", "image", width, height]}],
        # CUDA's weights have 8 bits.
        "expect": {"out": {"value": sample(image / 255, places, "wrap"), "atol": 3 / 256}},
    }
