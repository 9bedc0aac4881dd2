#!/usr/bin/env python3
"""Run the commands of docs/performance.md again, and write what they print into the page.

A figure is a `text` block whose first line is `$ ` and a command. The command runs in benchmarks/,
with this Python and build/bin first on PATH. If it fails, the block stays as it was.
"""

import argparse
import datetime
import os
import re
import subprocess
import sys
from pathlib import Path

import draw_chart

BENCHMARKS = Path(__file__).resolve().parents[1]
PARTS = re.compile(r"^(#+) ([^\n]*)|^```text\n\$ ([^\n]*)\n.*?^```", re.M | re.S)


def describe_machine(with_gpu: bool) -> str:
    info = Path("/proc/cpuinfo").read_text()
    cpu = re.findall(r"model name\s*: (.*)", info)[0]
    widest = "AVX-512" if "avx512f" in info else "AVX2" if "avx2" in info else "SSE2"
    words = [f"{len(os.sched_getaffinity(0))} cores of {cpu} that has {widest}"]
    if with_gpu:
        query = ["nvidia-smi", "--id=0", "--query-gpu=name", "--format=csv,noheader"]
        words.append(subprocess.check_output(query, text=True).strip())
    return "; ".join(words)


def output_of(command: str) -> str:
    folders = [BENCHMARKS.parent / "build/bin", Path(sys.executable).parent, os.environ["PATH"]]
    environment = os.environ | {"PATH": os.pathsep.join(map(str, folders))}
    text = subprocess.check_output(
        ["bash", "-o", "pipefail", "-c", command], cwd=BENCHMARKS, env=environment, text=True
    )
    return "".join(line.rstrip() + "\n" for line in text.strip("\n").splitlines())


def mean_in(output: str) -> float | None:
    found = re.search(r"^geomean ratio: ([\d.]+)", output, re.M)
    return float(found[1]) if found else None


def measure(command: str, runs: int) -> str:
    """Of a command that ends in a mean, the run with the middle one."""
    first = output_of(command)
    if runs == 1 or mean_in(first) is None:
        return first
    outputs = [first, *(output_of(command) for _ in range(runs - 1))]
    outputs.sort(key=lambda output: mean_in(output) or 0)
    spread = f"from {mean_in(outputs[0]):.2f} to {mean_in(outputs[-1]):.2f}"
    return f"{outputs[(runs - 1) // 2]}# The middle one of {runs} runs, whose means are {spread}\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["CPU", "GPU"], help="whose half of the page")
    parser.add_argument("--only", default="", metavar="REGEX", help="of a heading or a command")
    parser.add_argument("--runs", type=int, default=3, help="default: 3")
    parser.add_argument("--page", type=Path, default=BENCHMARKS.parent / "docs/performance.md")
    args = parser.parse_args()
    stamp = f"# {datetime.date.today()}, {describe_machine(args.device == 'GPU')}\n"
    headings: dict[int, str] = {}
    status = 0
    for part in PARTS.finditer(args.page.read_text(encoding="utf-8")):
        marks, heading, command = part.groups()
        if marks:
            headings[len(marks)] = heading
        elif args.device in headings[2] and re.search(args.only, f"{headings.get(3)}\n{command}"):
            print(command, flush=True)
            try:
                block = f"```text\n$ {command}\n{measure(command, args.runs)}{stamp}```"
            except subprocess.CalledProcessError as error:
                print(f"{error.output}{error}", file=sys.stderr)
                status = 1
                continue
            page = args.page.read_text(encoding="utf-8").replace(part[0], block)
            args.page.write_text(page, encoding="utf-8")
            args.page.with_suffix(".svg").write_text(draw_chart.draw(page), encoding="utf-8")
    return status


if __name__ == "__main__":
    sys.exit(main())
