"""The segments of fire_and_forget, but the 256 children of each block run one after another."""

import runpy
from pathlib import Path

TWIN = Path(__file__).parents[1] / "fire_and_forget"


def make(size: str) -> dict:
    workload = runpy.run_path(str(TWIN / "workload.py"))["make"](size)
    return workload | {"source": TWIN / "kernel.cu", "options": ["-DSTREAM=0"]}
