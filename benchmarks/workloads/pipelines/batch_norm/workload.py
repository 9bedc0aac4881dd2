"""A three-dimensional grid, a small kernel whose results all threads read, and a pooling."""

import numpy as np

SIZES = {"small": (2, 16, 28), "large": (32, 64, 112)}


def make(size: str) -> dict:
    batch, channels, side = SIZES[size]
    plane = side * side
    n = batch * channels * plane
    rng = np.random.default_rng(7)
    x, skip = rng.standard_normal((2, batch, channels, side, side), dtype=np.float32)
    mean, variance = 0.5 + rng.random((2, channels, 1, 1), dtype=np.float32)
    y = np.maximum((x - mean) / np.sqrt(variance + 1e-5) + skip, 0)
    out = y.reshape(-1, 2, side // 2, 2).max(axis=(1, 3))

    def launch(kernel: str, grid: list[int], *args: object) -> dict:
        return {"kernel": kernel, "grid": grid, "block": [256], "args": list(args)}

    return {
        "buffers": {"x": x, "skip": skip, "mean": mean, "variance": variance}
        | {"slope": np.zeros_like(mean), "offset": np.zeros_like(mean)}
        | {"y": np.zeros_like(x), "out": np.zeros_like(out)},
        "launches": [
            launch("fold_statistics", [1], "slope", "offset", "mean", "variance", channels),
            launch(
                "batch_norm",
                [-(-plane // 256), channels, batch],
                "y",
                "x",
                "slope",
                "offset",
                plane,
            ),
            launch("add_relu", [min(4096, n // 1024)], "y", "skip", n),
            launch("max_pool", [-(-n // 1024)], "out", "y", side, n // 4),
        ],
        "expect": {"out": {"value": out, "atol": 1e-5}},
    }
