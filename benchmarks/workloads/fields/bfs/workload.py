"""Graph traversal: breadth-first search of a random directed graph with 2 to 14 edges a vertex."""

from math import ceil

import numpy as np

SIZES = {"small": 3_000, "large": 600_000}
SOURCE = 7


def depths(degrees: np.ndarray, targets: np.ndarray) -> np.ndarray:
    depth = np.full(degrees.size, -1, np.int32)
    depth[SOURCE] = level = 0
    while (frontier := depth == level).any():
        level += 1
        reached = targets[np.repeat(frontier, degrees)]
        depth[reached[depth[reached] < 0]] = level
    return depth


def make(size: str) -> dict:
    vertices = SIZES[size]
    rng = np.random.default_rng(24)
    degrees = rng.integers(2, 15, vertices)
    first_edge = np.concatenate([[0], degrees.cumsum()]).astype(np.int32)
    targets = rng.integers(0, vertices, first_edge[-1], np.int32)
    want = depths(degrees, targets)
    shape = {"grid": [ceil(vertices / 256)], "block": [256]}
    graph = ["first_edge", "targets", "depth", vertices]
    return {
        "buffers": {"first_edge": first_edge, "targets": targets, "depth": np.zeros_like(want)},
        "launches": [
            {"kernel": "start_search", **shape, "args": ["depth", vertices, SOURCE]},
            *({"kernel": "expand_level", **shape, "args": [*graph, n]} for n in range(want.max())),
        ],
        "expect": {"depth": {"value": want}},
    }
