#!/usr/bin/env python3
"""Time the WMMA workloads on the CPU beside matmul_tiled, on the same matrices. Needs only NumPy.

A ratio is the time of matmul_tiled over that of the WMMA kernel: above 1, WMMA is faster.
"""

from __future__ import annotations

import argparse
import sys
from math import ceil
from pathlib import Path

import harness
import numpy as np

TILED = Path(__file__).parents[1] / "workloads" / "cpu" / "matmul_tiled"


def as_tiled(workload: harness.Workload) -> harness.Workload:
    """The same product in single precision, with a row-major B."""
    a, b, c = (workload["buffers"][name].astype(np.float32) for name in "abc")
    (m, k), n = a.shape, c.shape[1]
    return {
        "buffers": {"a": a, "b": b if b.shape == (k, n) else np.ascontiguousarray(b.T), "c": c},
        "symbols": {},
        "launches": [
            {
                "kernel": "matmul_tiled",
                "grid": [ceil(n / 16), ceil(m / 16)],
                "block": [16, 16],
                "args": ["a", "b", "c", m, n, k],
            }
        ],
        "expect": workload["expect"],
    }


def set_up(args: argparse.Namespace) -> harness.Measure:
    if not args.lanewise:
        raise harness.SetupError("--lanewise is needed")
    lanewise = harness.Lanewise(args.lanewise, ["--device", "cpu"])

    def time(folder: Path, workload: harness.Workload) -> float:
        with harness.temporary_job(folder, workload) as job:
            return lanewise.measure(job, workload)

    def measure(folder: Path, workload: harness.Workload) -> harness.Times:
        return {TILED.name: time(TILED, as_tiled(workload)), harness.OURS: time(folder, workload)}

    return measure


if __name__ == "__main__":
    sys.exit(harness.main(harness.make_parser(__doc__), set_up))
