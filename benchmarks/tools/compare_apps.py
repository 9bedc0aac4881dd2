#!/usr/bin/env python3
"""Time whole applications built with Lanewise, beside nvcc's build or an OpenMP twin.

At the sizes `small` and `large` the peer is the same main.cu from NVIDIA's nvcc, on a GPU. At `cpu`
it is openmp.cpp from g++. Each side prints its results and the seconds of its main loop. "Cold" is
Lanewise's first run, with an empty cache; other times are the least of three runs taken in turn.
A ratio is the peer's time over Lanewise's. LANEWISE_CPU_ISA=avx2 holds g++ to AVX2 too.
"""

from __future__ import annotations

import argparse
import math
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

RTOL = 1e-3


class ProgramError(Exception):
    pass


def call(command: list[str], seconds: int, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=seconds, env=env, check=False
    )
    if done.returncode != 0:
        raise ProgramError(f"{command[0]} exited with {done.returncode}: {done.stderr[-400:]}")
    return done.stdout


def build(nvcc: list[str], folder: Path, program: Path) -> None:
    call([*nvcc, "-O2", "-arch=sm_90", str(folder / "main.cu"), "-o", str(program)], 600)


@dataclass
class Run:
    results: dict[str, float]
    seconds: float


def run(program: Path, size: str, **settings: str) -> Run:
    lines = [
        line.split() for line in call([str(program), size], 300, os.environ | settings).splitlines()
    ]
    results = {words[1]: float(words[2]) for words in lines if words[:1] == ["result"]}
    if not results or lines[-1][:1] != ["seconds"]:
        raise ProgramError(f"{program.name} printed no results or no time")
    return Run(results, float(lines[-1][1]))


def build_both(folder: Path, scratch: Path, args: argparse.Namespace) -> None:
    scratch.mkdir()
    if args.size == "cpu":
        is_avx2 = os.environ.get("LANEWISE_CPU_ISA") == "avx2"
        flags = [
            "-O3",
            "-march=x86-64-v3" if is_avx2 else "-march=native",
            "-fno-math-errno",
            "-fopenmp",
        ]
        call(["g++", *flags, str(folder / "openmp.cpp"), "-o", str(scratch / "peer")], 600)
    else:
        build(["nvcc"], folder, scratch / "peer")
    if args.lanewise:
        build([args.lanewise, "nvcc"], folder, scratch / "ours")


def measure(scratch: Path, size: str) -> tuple[float, float, float, float]:
    """Return the seconds of the peer, and of Lanewise cold, unfused and fused."""
    device = "cpu" if size == "cpu" else "cuda"
    settings = {"LANEWISE_CACHE_DIR": str(scratch / "cache"), "LANEWISE_DEVICE": device}
    cold = run(scratch / "ours", size, **settings)
    peer, unfused, fused = [], [], []
    for _ in range(3):
        peer.append(run(scratch / "peer", size))
        unfused.append(run(scratch / "ours", size, **settings, LANEWISE_FUSE="0"))
        fused.append(run(scratch / "ours", size, **settings))
    for ours in (cold, *unfused, *fused):
        for name, want in peer[0].results.items():
            if not math.isclose(ours.results.get(name, math.nan), want, rel_tol=RTOL):
                raise ProgramError(f"{name} is {ours.results.get(name)}, and the peer's is {want}")
    peer_s, unfused_s, fused_s = (min(r.seconds for r in runs) for runs in (peer, unfused, fused))
    return peer_s, cold.seconds, unfused_s, fused_s


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("apps", type=Path, help="a folder of application folders, or one of them")
    add("--size", choices=["small", "large", "cpu"], required=True)
    add("--lanewise", metavar="PATH", help="the lanewise command; without it only the peer runs")
    add("--min-geomean", type=float, default=0.0)
    add("--min-each", type=float, default=0.0)
    args = parser.parse_args()
    folders = sorted(main.parent for main in args.apps.rglob("main.cu"))
    ratios = []
    with tempfile.TemporaryDirectory(prefix="lanewise-apps.") as scratch:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            builds = [pool.submit(build_both, f, Path(scratch, f.name), args) for f in folders]
        if args.lanewise:
            print(
                f"{args.size + ', seconds':<16}",
                *(f"{h:>9}" for h in ("peer", "cold", "unfused", "Lanewise", "ratio")),
            )
        for folder, built in zip(folders, builds, strict=True):
            try:
                built.result()
                if not args.lanewise:
                    print(f"{folder.name:<16}", run(Path(scratch, folder.name, "peer"), args.size))
                    continue
                times = measure(Path(scratch, folder.name), args.size)
            except ProgramError as error:
                print(f"{folder.name:<16} FAILED: {error}", flush=True)
                continue
            ratios.append(times[0] / times[-1])
            print(f"{folder.name:<16}", *(f"{x:9.3f}" for x in (*times, ratios[-1])), flush=True)
    if not args.lanewise:
        return 0
    if not folders or len(ratios) < len(folders):
        print(f"geomean: none, {len(folders) - len(ratios)} of {len(folders)} applications failed")
        return 1
    geomean = statistics.geometric_mean(ratios)
    print(f"geomean ratio: {geomean:.3f}; least {min(ratios):.3f}")
    return 0 if geomean >= args.min_geomean and min(ratios) >= args.min_each else 1


if __name__ == "__main__":
    sys.exit(main())
