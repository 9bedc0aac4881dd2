#!/usr/bin/env python3
"""Compare two builds of any programs by the times that they print.

The list is a TOML file with a table for each program:

    [heat]
    peer = "cd heat-openmp && ./main 1024"    # shell commands, run in the list's folder
    ours = "cd heat-cuda && ./main 1024"
    timer = 'Seconds: (\\S+)'                  # optional; its last match counts
    passes = "PASSED"                         # optional; what the output must hold

Without `timer`, each line that names a time and a unit counts, or only those that name a kernel if
there are any; and the program's ratio is the geometric mean over them. A ratio is the peer's time
over Lanewise's, each the least of its runs.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tomllib
from pathlib import Path

NUMBER = r"(\d[\d.]*(?:e[-+]?\d+)?)"
UNITS = {"ns": 1e-9, "us(?:ec)?|microseconds": 1e-6, "ms(?:ec)?|milliseconds": 1e-3}
SECONDS = "s|secs?|seconds"


class ProgramError(Exception):
    pass


def find_times(output: str) -> list[float]:
    times = []
    for line in output.splitlines():
        is_own = not re.search(r"(?i)\b(cpu|host|reference|serial|init\w*|cub)\b", line)
        if is_own and re.search(r"(?i)time|elapsed|took", line):
            for unit, scale in (UNITS | {SECONDS: 1}).items():
                if found := re.search(rf"{NUMBER}\s*[(\[]?\s*(?:{unit})\b", line):
                    times.append(("kernel" in line.lower(), float(found[1]) * scale))
                    break
    has_kernels = any(is_kernel for is_kernel, _ in times)
    return [time for is_kernel, time in times if is_kernel == has_kernels]


def run(program: dict[str, str], side: str, folder: Path) -> list[float]:
    done = subprocess.run(
        program[side], shell=True, cwd=folder, capture_output=True, text=True, errors="replace"
    )
    output = done.stdout + done.stderr
    if done.returncode != 0 or "FAIL" in output or not re.search(program.get("passes", ""), output):
        raise ProgramError(f"{side} failed: {output[-200:]!r}")
    if "timer" in program:
        times = [float(time) for time in re.findall(program["timer"], output)[-1:]]
    else:
        times = find_times(output)
    if not times or not all(times):
        raise ProgramError(f"{side} printed no time")
    return times


def compare(program: dict[str, str], folder: Path, runs: int) -> tuple[float, float, float]:
    rounds = [[run(program, side, folder) for side in ("peer", "ours")] for _ in range(runs)]
    if len({len(times) for both in rounds for times in both}) != 1:
        raise ProgramError("the two print different timers")
    peer, ours = (
        [min(timer) for timer in zip(*side, strict=True)] for side in zip(*rounds, strict=True)
    )
    ratio = statistics.geometric_mean(a / b for a, b in zip(peer, ours, strict=True))
    return sum(peer), sum(ours), ratio


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("list", type=Path)
    parser.add_argument("--runs", type=int, default=2, help="default: 2")
    args = parser.parse_args()
    programs = tomllib.loads(args.list.read_text(encoding="utf-8-sig"))
    ratios = []
    print(f"{'their own time':<24}{'peer':>12}{'Lanewise':>12}{'ratio':>9}")
    for name, program in programs.items():
        try:
            peer, ours, ratio = compare(program, args.list.parent, args.runs)
        except ProgramError as error:
            print(f"{name:<24} FAILED: {error}", flush=True)
            continue
        ratios.append(ratio)
        print(f"{name:<24}{peer:12.4g}{ours:12.4g}{ratio:9.2f}", flush=True)
    if not ratios:
        return 1
    print(
        f"geomean ratio: {statistics.geometric_mean(ratios):.3f}; median",
        f"{statistics.median(ratios):.2f}; from {min(ratios):.2f} to {max(ratios):.2f}",
    )
    return int(len(ratios) < len(programs))


if __name__ == "__main__":
    sys.exit(main())
