"""Structs: each thread loads, updates and stores one 32-byte particle."""

from math import ceil

import numpy as np

SIZES = {"small": 3_000, "large": 4_000_000}
DT = 0.01


def make(size: str) -> dict:
    count = SIZES[size]
    before = np.random.default_rng(27).random((count, 8), np.float32)
    before *= np.float32([10, 10, 10, 8, 8, 8, 2, 5])
    before += np.float32([-5, -1, -5, -4, -4, -4, 0.5, 0])
    want = before.T.astype(np.float64, order="C")
    position, velocity, mass, age = want[:3], want[3:6], want[6], want[7]
    bounces = (position[1] < 0) & (velocity[1] < 0)
    position[1, bounces] *= -1
    velocity[1, bounces] *= -0.8
    velocity *= 1 - 0.1 * np.linalg.norm(velocity, axis=0) * DT / mass
    velocity[1] -= 9.81 * DT
    position += velocity * DT
    age += DT
    return {
        "buffers": {"before": before, "after": np.zeros_like(before)},
        "launches": [
            {
                "kernel": "advance",
                "grid": [ceil(count / 256)],
                "block": [256],
                "args": ["before", "after", count, DT],
            }
        ],
        "expect": {"after": {"value": want.T, "rtol": 1e-5, "atol": 1e-6}},
    }
