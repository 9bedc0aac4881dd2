#!/usr/bin/env python3
"""Time whole programs beside NVIDIA's nvcc and its runtime.

  build   compiling and linking each of the tests' recorded programs, with -O2 for sm_90
  start   a small program on the CPU with a warm cache, beside an empty C++ program
  launch  the host's time for <<<>>>, alone and with a wait; on a GPU, beside NVIDIA's runtime

A ratio is the peer's median time over Lanewise's: above 1, Lanewise is faster.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
WHOLE = ROOT / "benchmarks/whole"
OPTIONS = ["-O2", "-arch=sm_90"]

Command = list[str | Path]


def run(command: Command) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def median_seconds(commands: list[Command], rounds: int) -> list[float]:
    """The commands take turns, so that a busy spell slows them all."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds):
        for command, taken in zip(commands, times, strict=True):
            start = time.perf_counter()
            run(command)
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def compare_builds(ours: Command, peer: Command, scratch: Path) -> bool:
    ratios = []
    for folder in sorted((ROOT / "tests/programs/recorded").iterdir()):
        words: Command = [*OPTIONS, "-w", "-o", scratch / "app"]
        words += sorted(path for path in folder.iterdir() if path.suffix in (".cu", ".cpp", ".c"))
        if (folder / "flags").exists():
            words += (folder / "flags").read_text().split()
        own, theirs = median_seconds([ours + words, peer + words], 3)
        ratios.append(theirs / own)
        print(f"{folder.name:24} nvcc {theirs:5.2f} s  Lanewise {own:5.2f} s  {ratios[-1]:5.2f}")
    mean = statistics.geometric_mean(ratios)
    print(f"geometric mean {mean:.2f}, from {min(ratios):.2f} to {max(ratios):.2f}")
    return mean >= 2


def time_start(ours: Command, scratch: Path) -> bool:
    (scratch / "empty.cpp").write_text("int main() {}")
    run(["g++", scratch / "empty.cpp", "-o", scratch / "empty"])
    run([*ours, *OPTIONS, WHOLE / "start.cu", "-o", scratch / "start"])
    empty, small = median_seconds([[scratch / "empty"], [scratch / "start"]], 51)
    print(f"a warm start adds {1e3 * (small - empty):.1f} ms")
    return small - empty < 0.02


def compare_launches(compilers: dict[str, Command], scratch: Path) -> bool:
    times: dict[str, list[list[float]]] = {name: [] for name in compilers}
    for name, compiler in compilers.items():
        run([*compiler, *OPTIONS, WHOLE / "launch.cu", "-o", scratch / name])
    for _ in range(15):
        for name in compilers:
            times[name].append([float(word) for word in run([scratch / name]).split()])
    costs = {"nvcc": 1.0}  # the CPU's target
    for name, rounds in times.items():
        alone, waited = zip(*rounds, strict=True)
        costs[name] = statistics.median(alone)
        print(
            f"{name}: a launch takes {costs[name]:.2f} µs ({min(alone):.2f} to {max(alone):.2f}),"
            f" and {statistics.median(waited):.2f} µs with a wait"
        )
    return costs["Lanewise"] <= costs["nvcc"]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=["build", "start", "launch"])
    parser.add_argument("--lanewise", default="lanewise")
    parser.add_argument("--nvcc", default="nvcc", help="NVIDIA's")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    arguments = parser.parse_args()
    os.environ["LANEWISE_DEVICE"] = arguments.device
    ours: Command = [arguments.lanewise, "nvcc"]
    peer: Command = [arguments.nvcc]
    with tempfile.TemporaryDirectory() as name:
        if arguments.measure == "build":
            met = compare_builds(ours, peer, Path(name))
        elif arguments.measure == "start":
            met = time_start(ours, Path(name))
        else:
            peers = {"nvcc": peer} if arguments.device == "cuda" else {}
            met = compare_launches({"Lanewise": ours, **peers}, Path(name))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
