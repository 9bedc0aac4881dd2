#!/usr/bin/env python3
"""Time the main loops of whole applications under `lanewise check`, beside an ordinary run.

Both run on the CPU at the size `cpu`. The checked time includes compiling the checked kernels.
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from compare_apps import build, call, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apps", type=Path, help="a folder of application folders")
    parser.add_argument("--lanewise", required=True, metavar="PATH")
    args = parser.parse_args()
    factors = []
    print(f"{'seconds':<16}{'ordinary':>10}{'checked':>10}{'times':>8}")
    for source in sorted(args.apps.rglob("main.cu")):
        with tempfile.TemporaryDirectory() as scratch:
            program = Path(scratch, "program")
            build([args.lanewise, "nvcc"], source.parent, program)
            settings = {"LANEWISE_CACHE_DIR": f"{scratch}/cache", "LANEWISE_DEVICE": "cpu"}
            plain = min(run(program, "cpu", **settings).seconds for _ in range(3))
            command = [args.lanewise, "check", str(program), "cpu"]
            checked = float(call(command, 900, os.environ | settings).split()[-1])
        factors.append(checked / plain)
        print(f"{source.parent.name:<16}{plain:10.3f}{checked:10.3f}{factors[-1]:8.1f}", flush=True)
    print(f"geomean: {statistics.geometric_mean(factors):.1f} times as long")


if __name__ == "__main__":
    main()
