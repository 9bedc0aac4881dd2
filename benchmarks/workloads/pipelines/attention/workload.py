"""Maps in one and two dimensions on both sides of a softmax with a warp for each row."""

import numpy as np

SIZES = {"small": (101, 200), "large": (49_153, 512)}


def make(size: str) -> dict:
    rows, cols = SIZES[size]
    n = rows * cols
    rng = np.random.default_rng(2)
    raw = (8 * rng.standard_normal((rows, cols), dtype=np.float32)).astype(np.float16)
    keep = (rng.random((rows, cols), dtype=np.float32) < 0.8).astype(np.uint8)
    is_seen = np.arange(cols) <= np.arange(rows)[:, None] % cols
    weights = np.exp(raw.astype(np.float32) / 8) * is_seen
    out = weights / weights.sum(axis=1, keepdims=True) * keep * 1.25
    line = {"grid": [-(-n // 256)], "block": [256]}
    plane = {"grid": [-(-cols // 32), -(-rows // 8)], "block": [32, 8]}
    warps = {"grid": [-(-rows // 4)], "block": [128]}
    return {
        "buffers": {"raw": raw, "keep": keep, "out": np.zeros_like(raw)}
        | {name: np.zeros(n, np.float32) for name in ("scores", "weights")},
        "launches": [
            {"kernel": "scale", **line, "args": ["scores", "raw", 0.125, n]},
            {"kernel": "causal_mask", **plane, "args": ["scores", rows, cols]},
            {"kernel": "softmax", **warps, "args": ["weights", "scores", rows, cols]},
            {"kernel": "dropout", **line, "args": ["out", "weights", "keep", 1.25, n]},
        ],
        "expect": {"out": {"value": out, "rtol": 2e-3, "atol": 1e-6}},
    }
