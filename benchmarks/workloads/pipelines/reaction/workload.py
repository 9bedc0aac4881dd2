"""Stencils with periodic borders, launched in two dimensions, between maps launched in one."""

import numpy as np

SIZES = {"small": (100, 150), "large": (4000, 4100)}


def make(size: str) -> dict:
    height, width = SIZES[size]
    n = height * width
    u, v = np.random.default_rng(3).random((2, height, width), dtype=np.float32)

    def laplacian(field: np.ndarray) -> np.ndarray:
        return sum(np.roll(field, by, axis) for by in (1, -1) for axis in (0, 1)) - 4 * field

    next_u = u + 0.2 * laplacian(u) - u * v * v + 0.04 - 0.04 * u
    next_v = v + 0.1 * laplacian(v) + u * v * v - 0.1 * v
    line = {"grid": [-(-n // 512)], "block": [512]}
    plane = {"grid": [-(-width // 16), -(-height // 16)], "block": [16, 16]}
    return {
        "buffers": {"u": u, "v": v}
        | {name: np.zeros_like(u) for name in ("lap_u", "lap_v", "rate", "next_u", "next_v")},
        "launches": [
            {"kernel": "laplacian", **plane, "args": ["lap_u", "u", width, height]},
            {"kernel": "laplacian", **plane, "args": ["lap_v", "v", width, height]},
            {"kernel": "react", **line, "args": ["rate", "u", "v", n]},
            {
                "kernel": "advance",
                **line,
                "args": ["next_u", "u", "lap_u", "rate", 0.2, -1.0, 0.04, 0.04, n],
            },
            {
                "kernel": "advance",
                **line,
                "args": ["next_v", "v", "lap_v", "rate", 0.1, 1.0, 0.0, 0.1, n],
            },
        ],
        "expect": {
            "next_u": {"value": next_u, "atol": 1e-5},
            "next_v": {"value": next_v, "atol": 1e-5},
        },
    }
