"""The benchmarks' pipelines give NumPy's results, in as few launches as fusion can make of them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
PIPELINES = sorted(
    f"{kind}/{path.parent.name}"
    for kind in ("graphs", "pipelines")
    for path in (BENCHMARKS / "workloads" / kind).glob("*/workload.py")
)
MOST_LAUNCHES = {
    "graphs/cg_step": 4,
    "pipelines/blur": 2,
    "pipelines/quantize": 3,
}


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_a_small_pipeline_fuses(lanewise, device, pipeline, tmp_path):
    kind, name = pipeline.split("/")
    tool = [
        sys.executable,
        BENCHMARKS / "tools/compare_unfused.py",
        BENCHMARKS / "workloads" / kind,
    ]
    subprocess.run([*tool, "--only", name, "--size", "small", "--emit", tmp_path], check=True)
    report = tmp_path / "report.json"
    done = lanewise("run", tmp_path / name / "job.toml", *device, "--report", report)
    assert "is as expected" in done.stdout
    assert len(json.loads(report.read_text())["kernels"]) <= MOST_LAUNCHES.get(pipeline, 1)
