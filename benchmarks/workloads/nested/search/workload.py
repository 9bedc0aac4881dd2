"""The search of examples/search, on a graph with the same degrees."""

import runpy
from pathlib import Path

import numpy as np

SIZES = {"small": 16_384, "large": 262_144}
BENCHMARKS = Path(__file__).resolve().parents[3]


def make(size: str) -> dict:
    flat = runpy.run_path(str(BENCHMARKS / "workloads/fields/bfs/workload.py"))
    vertices = SIZES[size]
    rng = np.random.default_rng(42)
    degree = 4096 // rng.integers(1, 2049, vertices, np.int32)
    targets = rng.integers(0, vertices, degree.sum(), np.int32)
    first_edge = (degree.cumsum() - degree).astype(np.int32)
    arrays = {"first_edge": first_edge, "degree": degree, "targets": targets}
    graph = {"vertices": vertices} | {name: name for name in arrays}
    want = flat["depths"](degree, targets)
    return {
        "source": BENCHMARKS.parent / "examples/search/search.cu",
        "buffers": arrays | {"depth": np.zeros_like(want)},
        "launches": [
            {
                "kernel": "search",
                "grid": [1],
                "block": [1],
                "args": [graph, flat["SOURCE"], "depth"],
            }
        ],
        "expect": {"depth": {"value": want}},
    }
