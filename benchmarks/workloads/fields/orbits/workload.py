"""Doubles: leapfrog orbits, with a square root and a division in every step."""

from math import ceil

import numpy as np

SIZES = {"small": (500, 16), "large": (40_000, 100)}  # bodies, steps
DT = 0.02


def pairs(z: np.ndarray) -> np.ndarray:
    return np.stack([z.real, z.imag], axis=1)


def make(size: str) -> dict:
    bodies, steps = SIZES[size]
    rng = np.random.default_rng(28)
    radius, heading = rng.uniform(1, 2, bodies), np.exp(2j * np.pi * rng.random(bodies))
    position = radius * heading
    velocity = 1j * heading * rng.uniform(0.8, 1.1, bodies) / np.sqrt(radius)
    p, v, closest = position, velocity, np.full(bodies, np.inf)
    for _ in range(steps):
        p = p + 0.5 * DT * v
        closest = np.minimum(closest, abs(p))
        v = v - DT / abs(p) ** 3 * p
        p = p + 0.5 * DT * v
    tolerance = {"rtol": 1e-12, "atol": 1e-12}
    return {
        "buffers": {
            "position": pairs(position),
            "velocity": pairs(velocity),
            "end": np.zeros((bodies, 2)),
            "closest": np.zeros(bodies),
        },
        "launches": [
            {
                "kernel": "orbits",
                "grid": [ceil(bodies / 128)],
                "block": [128],
                "args": ["position", "velocity", "end", "closest", bodies, steps, np.float64(DT)],
            }
        ],
        "expect": {
            "end": {"value": pairs(p), **tolerance},
            "closest": {"value": closest, **tolerance},
        },
    }
