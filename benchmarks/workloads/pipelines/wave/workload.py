"""A stencil on the interior of a cube, maps of three shapes, and a reduction with atomics."""

import numpy as np

SIZES = {"small": 26, "large": 260}


def make(size: str) -> dict:
    side = SIZES[size]
    n = side**3
    rng = np.random.default_rng(8)
    now, before = rng.integers(-64, 64, (2, side, side, side)).astype(np.float32)
    damping = rng.integers(1, 9, (side, 1, 1)).astype(np.float32) / 8
    around = sum(np.roll(now, by, axis) for by in (1, -1) for axis in range(3))
    spread = np.pad((around - 6 * now)[1:-1, 1:-1, 1:-1], 1)
    after = (2 * now - before + spread / 4) * damping
    count = np.int64(n)
    line = {"grid": [-(-n // 256)], "block": [256]}
    cube = {"grid": [-(-side // 32), -(-side // 4), -(-side // 2)], "block": [32, 4, 2]}
    plane = {"grid": [-(-side // 32), -(-side // 8)], "block": [32, 8]}
    strided = {"grid": [min(1024, n // 1024)], "block": [256]}
    return {
        "buffers": {
            "now": now,
            "before": before,
            "damping": damping,
            "peak": np.zeros(1, np.uint32),
        }
        | {name: np.zeros_like(now) for name in ("spread", "after")},
        "launches": [
            {"kernel": "zero", **line, "args": ["spread", count]},
            {"kernel": "laplacian", **cube, "args": ["spread", "now", side]},
            {
                "kernel": "leapfrog",
                **line,
                "args": ["after", "now", "before", "spread", 0.25, count],
            },
            {"kernel": "sponge", **plane, "args": ["after", "damping", side]},
            {"kernel": "peak", **strided, "args": ["peak", "after", count]},
        ],
        "expect": {"after": {"value": after}, "peak": {"value": abs(after).max().view(np.uint32)}},
    }
