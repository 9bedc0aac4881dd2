import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
JOBS = sorted((ROOT / "tests/conformance/nested").glob("*/job.toml"))
EXAMPLE = ROOT / "examples/search/job.toml"


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.parent.name)
def test_the_report_counts_what_the_job_says(lanewise, device, job, tmp_path):
    lanewise("run", job, *device, "--report", tmp_path / "report.json")
    nested = json.loads((tmp_path / "report.json").read_text())["nested"]
    stated = dict(re.findall(r"^# (\w+) = (\d+)", job.read_text(), re.MULTILINE))
    assert nested["child_launches"] == int(stated["child_launches"])
    assert nested["max_depth"] == int(stated["max_depth"])


@pytest.mark.parametrize("job", [*JOBS, EXAMPLE], ids=lambda job: job.parent.name)
def test_children_compile_for_a_gpu_that_is_not_here(lanewise, job):
    assert "planning failed" not in lanewise("explain", job, "--device", "sm_90").stdout


def test_a_full_queue_fails_the_run_and_names_the_setting(lanewise, device):
    environment = os.environ | {"LANEWISE_NESTED_CAPACITY": "5"}
    done = lanewise("run", JOBS[0], *device, env=environment, status=3)
    assert "'fill'" in done.stderr
    assert "LANEWISE_NESTED_CAPACITY" in done.stderr


def mix(x):
    for _ in range(2):
        x = (x ^ x >> 16) * np.uint32(0x45D9F3B)
    return x ^ x >> 16


def test_the_example_finds_every_distance(lanewise, device, tmp_path):
    lanewise("run", EXAMPLE, *device, "--out", tmp_path)
    depth = np.load(tmp_path / "depth.npy")
    vertices = np.arange(depth.size, dtype=np.uint32)
    degree = (4096 // (1 + mix(vertices + 1) % 2048)).astype(np.int64)
    sources = np.repeat(vertices, degree)
    edges = np.arange(sources.size) - np.repeat(degree.cumsum() - degree, degree)
    targets = mix(sources * 4096 + edges.astype(np.uint32) + 1) % depth.size
    want = np.full(depth.size, -1)
    want[0] = level = 0
    while (reached := targets[want[sources] == level]).size:
        level += 1
        want[reached[want[reached] < 0]] = level
    np.testing.assert_array_equal(depth, want)


@pytest.mark.parametrize(("memory", "qualifier"), [("local", ""), ("shared", "__shared__")])
def test_a_child_cannot_point_into_memory_that_ends_first(lanewise, job, memory, qualifier):
    job.source.write_text(f"""__global__ void child(int* x) {{ *x = 1; }}
        __global__ void parent() {{
          {qualifier} int values[4];
          child<<<1, 1>>>(values + threadIdx.x);
        }}""")
    error = lanewise("compile", job.source, status=2).stderr
    assert f"kernel.cu:4: error: a pointer to {memory} memory" in error
