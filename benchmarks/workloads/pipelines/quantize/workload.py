"""A map into a tiled transpose, then a reduction with a warp for each row and two maps after it."""

import numpy as np

SIZES = {"small": (120, 150), "large": (2000, 9001)}


def make(size: str) -> dict:
    rows, cols = SIZES[size]
    n = rows * cols
    rng = np.random.default_rng(9)
    raw = rng.integers(0, 4096, (rows, cols), dtype=np.uint16)
    dark = rng.integers(0, 2048, cols).astype(np.float32)
    turned = (raw - dark).T
    step = abs(turned).max(axis=1, keepdims=True) / np.float32(127)

    def launch(kernel: str, grid: list[int], block: list[int], *args: object) -> dict:
        return {"kernel": kernel, "grid": grid, "block": block, "args": list(args)}

    return {
        "buffers": {"raw": raw, "dark": dark, "step": np.zeros_like(step)}
        | {"out": np.zeros(turned.shape, np.int8)}
        | {name: np.zeros(n, np.float32) for name in ("level", "turned")},
        "launches": [
            launch("calibrate", [-(-n // 256)], [256], "level", "raw", "dark", cols, n),
            launch(
                "transpose",
                [-(-cols // 32), -(-rows // 32)],
                [32, 8],
                "turned",
                "level",
                rows,
                cols,
            ),
            launch("row_range", [-(-cols // 4)], [32, 4], "step", "turned", cols, rows),
            launch("to_step", [-(-cols // 256)], [256], "step", cols),
            launch(
                "round_to_bytes",
                [-(-rows // 256), cols],
                [256],
                "out",
                "turned",
                "step",
                cols,
                rows,
            ),
        ],
        "expect": {"out": {"value": np.rint(turned / step)}, "step": {"value": step}},
    }
