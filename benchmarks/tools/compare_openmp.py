#!/usr/bin/env python3
"""Compare how Lanewise and an OpenMP loop speed up from one thread to many.

Each compute-bound workload has a vectorised C twin in benchmarks/openmp/, which takes the kernel's
arguments and is built with gcc. Both sides are checked against the NumPy reference. A ratio is
Lanewise's speed-up over OpenMP's.
"""

from __future__ import annotations

import argparse
import ctypes
import os
import subprocess
import sys
from pathlib import Path

import harness
import numpy as np
from harness import Argument, Workload

BENCHMARKS = Path(__file__).resolve().parent.parent
FLAGS = ["-O3", "-march=native", "-fno-math-errno", "-ffp-contract=off", "-fopenmp"]
ROUNDS = 2  # each side keeps its best, since other load can only slow it


class Twin:
    def __init__(self, source: Path, workload: Workload, folder: Path) -> None:
        binary = folder / f"{source.stem}.so"
        subprocess.run(["gcc", *FLAGS, "-shared", "-fPIC", source, "-o", binary], check=True)
        self.library = ctypes.CDLL(str(binary))
        self.buffers = {name: array.copy() for name, array in workload["buffers"].items()}
        (launch,) = workload["launches"]
        self.function = self.library[launch["kernel"]]
        self.arguments = [self._argument(value) for value in launch["args"]]
        self.function(*self.arguments)
        for name, expect in workload["expect"].items():
            harness.check_output("OpenMP", name, self.buffers[name], expect)

    def _argument(self, value: Argument) -> object:
        if isinstance(value, str):
            return ctypes.c_void_p(self.buffers[value].ctypes.data)
        return value if isinstance(value, int) else ctypes.c_float(np.float32(value).item())

    def median_ms(self, threads: int) -> float:
        self.library.omp_set_num_threads(threads)
        return harness.median_ms(lambda: self.function(*self.arguments))


def compare(source: Path, command: str, threads: int) -> float:
    """Print one workload's row, and return its ratio."""
    folder = BENCHMARKS / "workloads" / "cpu" / source.stem
    workload = harness.load_workload(folder, "large")
    with harness.temporary_job(folder, workload) as job:
        twin = Twin(source, workload, job.parent)

        def measure(count: int) -> tuple[float, float]:
            os.environ["LANEWISE_THREADS"] = str(count)
            lanewise = harness.Lanewise(command, ["--device", "cpu"])
            return twin.median_ms(count), lanewise.measure(job, workload)

        rounds = [(*measure(1), *measure(threads)) for _ in range(ROUNDS)]
    theirs_alone, ours_alone, theirs, ours = map(float, np.min(rounds, axis=0))
    ratio = (ours_alone / ours) / (theirs_alone / theirs)
    cells = [
        f"{alone:8.3f} /{together:7.3f} = {alone / together:5.2f}"
        for alone, together in ((theirs_alone, theirs), (ours_alone, ours))
    ]
    print(f"{source.stem:<16}{cells[0]:>28}{cells[1]:>28}{ratio:8.2f}", flush=True)
    return ratio


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--lanewise", type=harness.executable, required=True, metavar="PATH")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: every core")
    add("--min-each", type=harness.positive, default=0.0, metavar="Y", help="least ratio")
    args = parser.parse_args()
    print(f"{f'ms on 1 / {args.threads}':<16}{'OpenMP':>28}{harness.OURS:>28}{'ratio':>8}")
    sources = sorted((BENCHMARKS / "openmp").glob("*.c"))
    ratios = [compare(source, args.lanewise, args.threads) for source in sources]
    return 0 if min(ratios) >= args.min_each else 1


if __name__ == "__main__":
    sys.exit(main())
