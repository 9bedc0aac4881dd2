"""A 3D stencil: one step of the wave equation, 13 points, with three-dimensional blocks."""

from math import ceil

import numpy as np

SIZES = {"small": (36, 22, 14), "large": (250, 200, 160)}  # nx, ny, nz
BLOCK = [32, 4, 2]
WEIGHTS = {1: 4 / 3, 2: -1 / 12}  # by distance


def make(size: str) -> dict:
    extents = SIZES[size]
    previous, current, speed = np.random.default_rng(22).random((3, *extents[::-1]), np.float32)
    u = current.astype(np.float64)
    laplacian = -7.5 * u
    for axis in range(3):
        for distance, weight in WEIGHTS.items():
            laplacian += weight * (np.roll(u, distance, axis) + np.roll(u, -distance, axis))
    want = np.pad((2 * u - previous + speed * laplacian)[2:-2, 2:-2, 2:-2], 2)
    return {
        "buffers": {
            "previous": previous,
            "current": current,
            "speed": speed,
            "next": np.zeros_like(current),
        },
        "launches": [
            {
                "kernel": "wave_step",
                "grid": [ceil(n / b) for n, b in zip(extents, BLOCK, strict=True)],
                "block": BLOCK,
                "args": ["previous", "current", "speed", "next", *extents],
            }
        ],
        "expect": {"next": {"value": want, "rtol": 1e-5, "atol": 5e-6}},
    }
