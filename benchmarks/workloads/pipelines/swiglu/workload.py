"""Maps around a reduction with a block for each row, whose result the last map reads."""

import numpy as np

SIZES = {"small": (24, 700), "large": (8192, 2048)}


def make(size: str) -> dict:
    rows, cols = SIZES[size]
    n = rows * cols
    rng = np.random.default_rng(4)
    both = rng.standard_normal((rows, 2, cols), dtype=np.float32)
    skip = rng.standard_normal((rows, cols), dtype=np.float32)
    gain = rng.standard_normal(cols, dtype=np.float32)
    x = both[:, 0] / (1 + np.exp(-both[:, 0])) * both[:, 1] + skip
    out = x / np.sqrt((x * x).mean(axis=1, keepdims=True) + 1e-6) * gain
    line = {"grid": [-(-n // 256)], "block": [256]}
    by_row = {"grid": [rows], "block": [256]}
    return {
        "buffers": {"both": both, "skip": skip, "gain": gain, "factor": np.zeros(rows, np.float32)}
        | {name: np.zeros_like(skip) for name in ("x", "out")},
        "launches": [
            {"kernel": "silu_and_multiply", **by_row, "args": ["x", "both", cols]},
            {"kernel": "add_in_place", **line, "args": ["x", "skip", np.int64(n)]},
            {
                "kernel": "inverse_rms",
                **by_row,
                "shared_bytes": 1024,
                "args": ["factor", "x", cols],
            },
            {"kernel": "normalize", **line, "args": ["out", "x", "factor", "gain", cols, n]},
        ],
        "expect": {"out": {"value": out, "rtol": 1e-4, "atol": 1e-5}},
    }
