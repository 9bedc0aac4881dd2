"""A map before a tiled matrix product, and three after it."""

import numpy as np

SIZES = {"small": (70, 90, 24), "large": (60_000, 200, 16)}


def make(size: str) -> dict:
    m, n, k = SIZES[size]
    rng = np.random.default_rng(5)
    packed = rng.integers(-128, 128, (m, k), dtype=np.int8)
    weights = rng.standard_normal((k, n), dtype=np.float32)
    bias = rng.standard_normal(n, dtype=np.float32)
    skip = rng.standard_normal((m, n), dtype=np.float32)
    out = np.maximum(packed.astype(np.float32) / 64 @ weights + bias, 0) + skip

    def launch(kernel: str, grid: list[int], block: list[int], *args: object) -> dict:
        return {"kernel": kernel, "grid": grid, "block": block, "args": list(args)}

    return {
        "buffers": {"packed": packed, "weights": weights, "bias": bias, "skip": skip}
        | {"x": np.zeros((m, k), np.float32), "y": np.zeros_like(skip), "out": np.zeros_like(skip)},
        "launches": [
            launch("dequantize", [-(-m * k // 256)], [256], "x", "packed", 1 / 64, m * k),
            launch("matmul", [-(-n // 16), -(-m // 16)], [16, 16], "y", "x", "weights", m, n, k),
            launch("add_bias", [-(-n // 128), m], [128], "y", "bias", m, n),
            launch("relu", [-(-m * n // 256)], [256], "y", m * n),
            launch("add", [min(2048, m // 8)], [256], "out", "y", "skip", m * n),
        ],
        "expect": {"out": {"value": out, "atol": 1e-4}},
    }
