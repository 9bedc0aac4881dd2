"""Trilinear lookups along rays through a float volume."""

from pathlib import Path
from runpy import run_path

import numpy as np

sample = run_path(str(Path(__file__).parents[1] / "filtering.py"))["sample"]
SIZES = {"small": (32, 16, 16), "large": (256, 128, 64)}  # the picture's side, the volume's, steps


def make(size: str) -> dict:
    side, texels, steps = SIZES[size]
    volume = np.random.default_rng(33).random((texels,) * 3, np.float32)
    v, u = (np.mgrid[:side, :side] + 0.5) / side
    want = sum(
        sample(volume, texels * np.stack([w + 0 * u, v - 0.2 * (w - 0.5), u + 0.3 * (w - 0.5)]))
        for w in (np.arange(steps) + 0.5) / steps
    )
    sampler = {"filter": "linear", "normalized_coordinates": True}
    shape = {"grid": [side // 16, side // 16], "block": [16, 16]}
    return {
        "buffers": {"out": np.zeros((side, side), np.float32)},
        "textures": {"volume": {"texels": volume, "sampler": sampler}},
        "launches": [{"kernel": "project", **shape, "args": ["out", "volume", side, steps]}],
        "expect": {"out": {"value": want / steps, "atol": 2 / 256}},  # CUDA's weights have 8 bits
    }
