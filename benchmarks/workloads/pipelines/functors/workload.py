"""Templated maps with 64-bit indices, tiles of several items, and a last pass over float4."""

import numpy as np

SIZES = {"small": 30_004, "large": 20_000_004}


def make(size: str) -> dict:
    n = SIZES[size]
    x, y, weight = np.random.default_rng(1).standard_normal((3, n), dtype=np.float32)
    squared = (x - y) ** 2
    strided = {"grid": [min(1024, n // 1000)], "block": [256]}
    tiled = {"grid": [-(-n // 512)], "block": [128]}
    count = np.int64(n)
    return {
        "buffers": {"x": x, "y": y, "weight": weight}
        | {name: np.zeros_like(x) for name in ("error", "squared", "soft", "loss")},
        "launches": [
            {"kernel": "binary<Minus, 4>", **tiled, "args": ["error", "x", "y", count]},
            {"kernel": "unary<Square>", **strided, "args": ["squared", "error", count]},
            {"kernel": "unary<Softsign>", **strided, "args": ["soft", "squared", count]},
            {"kernel": "binary<Times, 4>", **tiled, "args": ["loss", "soft", "weight", count]},
            {
                "kernel": "scale4",
                "grid": [-(-n // 1024)],
                "block": [256],
                "args": ["loss", 0.5, n // 4],
            },
        ],
        "expect": {"loss": {"value": 0.5 * weight * squared / (1 + squared), "atol": 1e-5}},
    }
