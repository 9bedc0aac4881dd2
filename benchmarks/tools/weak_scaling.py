"""Weak scaling of the heat solver: the time of a step on 1 rank over that on N, with one core and
an equal strip of the plate for each rank."""

import argparse
import os
import statistics
import subprocess
from pathlib import Path

SOLVER = Path(__file__).resolve().parents[2] / "build/bin/lanewise-example-heat"
SIDES = (256, 512, 1024, 2048, 4096)
UPDATES_PER_RUN = 1_500_000_000


def step_milliseconds(ranks: int, side: int) -> float:
    launcher = ["mpirun", "--allow-run-as-root", "--use-hwthread-cpus", "--bind-to", "hwthread"]
    sizes = [side, side * ranks, UPDATES_PER_RUN // side**2]
    summary = subprocess.check_output(
        [*launcher, "-n", str(ranks), str(SOLVER), *map(str, sizes)],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": "", "LANEWISE_THREADS": "1"},
        text=True,
    )
    return float(summary.split(",")[-1].split()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--runs", type=int, default=5, help="each figure is their median")
    parser.add_argument("sides", type=int, nargs="*", default=SIDES, help="of a rank's strip")
    options = parser.parse_args()

    print(f"| A rank's strip | 1 rank, ms a step | {options.ranks} ranks | Efficiency |")
    print("| --- | --- | --- | --- |")
    for side in options.sides:
        runs = [
            (step_milliseconds(1, side), step_milliseconds(options.ranks, side))
            for _ in range(options.runs)
        ]
        one, many = map(statistics.median, zip(*runs, strict=True))
        print(f"| {side} x {side} | {one:.3g} | {many:.3g} | {one / many:.0%} |", flush=True)


if __name__ == "__main__":
    main()
