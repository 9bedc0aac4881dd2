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
# While the data fits in a CPU's cache, storing a value is cheaper than computing it again.
MOST_CPU_LAUNCHES = MOST_LAUNCHES | {
    "graphs/cg_step": 6,
    "graphs/edges": 2,
    "pipelines/batch_norm": 2,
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
    most = MOST_CPU_LAUNCHES if device[1] == "cpu" else MOST_LAUNCHES
    assert len(json.loads(report.read_text())["kernels"]) <= most.get(pipeline, 1)
