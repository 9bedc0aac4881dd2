"""Two stencils, one through shared memory, with taps in constant memory."""

import numpy as np

SIZES = {"small": (90, 200), "large": (3000, 4000)}


def make(size: str) -> dict:
    height, width = SIZES[size]
    n = height * width
    rgb = np.random.default_rng(6).integers(0, 256, (height, width, 3), dtype=np.uint8)
    taps = np.float32([1, 4, 6, 4, 1]) / 16
    luma = rgb @ np.float32([0.25, 0.625, 0.125])
    padded = np.pad(luma, 2, "edge")
    across = sum(tap * padded[:, k : k + width] for k, tap in enumerate(taps))
    soft = sum(tap * across[k : k + height] for k, tap in enumerate(taps))
    line = {"grid": [-(-n // 256)], "block": [256]}
    rows = {"grid": [-(-width // 128), height], "block": [128]}
    plane = {"grid": [-(-width // 32), -(-height // 8)], "block": [32, 8]}
    return {
        "buffers": {"rgb": rgb, "out": np.zeros(luma.shape, np.uint8)}
        | {name: np.zeros_like(luma) for name in ("luma", "across", "soft", "sharp")},
        "symbols": {"taps": taps},
        "launches": [
            {"kernel": "luma", **line, "args": ["luma", "rgb", n]},
            {"kernel": "blur_rows", **rows, "args": ["across", "luma", width, height]},
            {"kernel": "blur_columns", **plane, "args": ["soft", "across", width, height]},
            {"kernel": "sharpen", **line, "args": ["sharp", "luma", "soft", 0.5, n]},
            {"kernel": "to_bytes", **line, "args": ["out", "sharp", n]},
        ],
        "expect": {"out": {"value": np.clip(luma + 0.5 * (luma - soft), 0, 255)}},
    }
