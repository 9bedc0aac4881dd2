#!/usr/bin/env python3
"""Prints a table of the planted bugs, with who finds each: `lanewise check` or compute-sanitizer.

It needs a GPU, and NVIDIA's nvcc and compute-sanitizer on PATH. Each of that program's four tools
runs on each bug, and counts only if it is silent on the fixed version.
"""

import argparse
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUGS = Path(__file__).parents[2] / "tests/programs/bugs"
TOOLS = {
    "memcheck": ["--leak-check", "full", "--track-stream-ordered-races", "all"],
    "racecheck": [],
    "initcheck": [],
    "synccheck": [],
}


def output_of(*words: str | Path) -> str:
    done = subprocess.run(words, capture_output=True, text=True, timeout=120)
    return done.stdout + done.stderr


def row(bug: str, lanewise: str, folder: Path) -> str:
    def complains(tool: str, *words: str) -> bool:
        text = output_of("compute-sanitizer", "--tool", tool, *TOOLS[tool], folder / "peer", *words)
        return re.search(r"SUMMARY: [1-9]", text) is not None

    ours = re.findall(r"(?m)^ +\d+ x (\S+)", output_of(lanewise, "check", folder / "ours", bug))
    theirs = [tool for tool in TOOLS if complains(tool, bug) and not complains(tool, bug, "fixed")]
    return f"| `{bug}` | {', '.join(ours) or 'no'} | {', '.join(theirs) or 'no'} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lanewise", required=True, help="the command")
    lanewise = parser.parse_args().lanewise
    words = [str(source) for source in sorted(BUGS.glob("*.cu"))] + ["-O2", "-lineinfo", "-o"]
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(8) as pool:
        folder = Path(name)
        subprocess.run([lanewise, "nvcc", *words, folder / "ours"], check=True)
        subprocess.run(["nvcc", "-std=c++17", "-arch=native", *words, folder / "peer"], check=True)
        print("| Bug | `lanewise check` | compute-sanitizer |\n| --- | --- | --- |")
        bugs = output_of(folder / "ours").split()
        print("\n".join(pool.map(lambda bug: row(bug, lanewise, folder), bugs)))


if __name__ == "__main__":
    main()
