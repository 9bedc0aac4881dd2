"""Plans in jobs and on the command line: explain, bench and tune."""

import json
import os

import pytest

CPU = ["--device", "cpu"]

# It takes far longer unless the blocks start in tiled order.
PREFERS_TILES = """\
__global__ void scale(int* done) {
  done[blockIdx.y * gridDim.x + blockIdx.x] = 1;
  if (blockIdx.x == 8 && blockIdx.y == 0 && !done[gridDim.x]) {
    for (long long start = clock64(); clock64() - start < 2000000;) {}
  }
}
"""


def first_step(lanewise, job, *options, **more):
    report = lanewise("explain", job.path, "--json", *options, **more).stdout
    return json.loads(report)["steps"][0]


def test_explain_gives_the_plan(lanewise, device, job):
    plan = first_step(lanewise, job, *device)["plan"]
    assert plan["analysis"]["float_operations"] == 8
    assert plan["analysis"]["bytes_written"] == 16
    assert {access["place"] for access in plan["analysis"]["accesses"]} == {"kernel.cu:4"}
    assert plan["block"] == [32, 1, 1]
    assert ("gpu" in plan) == ("cuda" in device) != plan["vectorized"]
    assert (
        "kernel.cu:4: writes 4 B of y: coalesced" in lanewise("explain", job.path, *device).stdout
    )


def test_explain_lists_code_on_request(lanewise, job):
    assert "ir" not in first_step(lanewise, job, *CPU)
    step = first_step(lanewise, job, *CPU, "--ir", "--asm")
    assert "define " in step["ir"]
    assert "retq" in step["assembly"]
    assert ".target sm_90" in lanewise("explain", job.path, "--device", "sm_90", "--ptx").stdout


def test_the_command_line_overrides_a_launch_which_overrides_the_job(lanewise, job):
    job.edit("[buffers]", '[plan]\nlanes = 4\nthreads = 1\nengine = "fibers"\n[buffers]')
    job.edit("block = [32]", "block = [32]\nplan = { lanes = 8, speculation = false }")
    plan = first_step(lanewise, job, *CPU)["plan"]
    assert plan["requested"] == {"engine": "fibers", "lanes": 8, "speculation": False, "threads": 1}
    options = ["--plan", "lanes=2,unroll=2", "--engine", "vector", "--plan", "lanes=16"]
    choices = first_step(lanewise, job, *CPU, *options)["plan"]["choices"]
    assert (choices["engine"], choices["lanes"]) == ("vector", 16)
    assert "is as expected" in lanewise("run", "--plan", "lanes=2", job.path, *CPU).stdout


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ("{ lane = 8 }", "no choice 'lane'"),
        ("{ lanes = 3 }", "power of two"),
        ('{ lanes = "8" }', "not the text 8"),
        ("{ lanes = 8.0 }", "'lanes' of 'plan'"),
        ("8", "must be a table"),
    ],
)
def test_a_bad_plan_names_its_line(lanewise, job, plan, message):
    job.edit("block = [32]", f"block = [32]\nplan = {plan}")
    error = lanewise("run", job.path, *CPU, status=2).stderr
    assert "job.toml:11: " in error
    assert message in error


def test_bad_options_are_refused(lanewise, job):
    assert "NAME=VALUE" in lanewise("run", job.path, "--plan", "fast", status=2).stderr
    assert "time limit" in lanewise("tune", job.path, *CPU, "--seconds", "0", status=2).stderr


def test_bench_gives_rates_beside_limits(lanewise, device, job):
    report = json.loads(lanewise("bench", job.path, *device, "--json").stdout)
    nanoseconds = report["median_ms"] * 1e6
    assert report["gb_per_s"] == pytest.approx((16 + 8 + 16) / nanoseconds)
    assert report["gflop_per_s"] == pytest.approx(8 / nanoseconds)
    assert report["limits"]["gb_per_s"] > report["gb_per_s"]
    assert report["limits"]["gflop_per_s"] > report["gflop_per_s"]


def test_later_processes_use_the_winner(lanewise, job, tmp_path):
    done = 'done = { type = "int32", shape = [64], output = true }'
    job.launch_once(done, "scale", '"done"', PREFERS_TILES)
    job.edit("grid = [1]", "grid = [16, 4]")
    options = [*CPU, "--plan", "engine=fibers,threads=1,blocks_per_task=1"]
    cached = {"env": os.environ | {"LANEWISE_CACHE": "disk", "LANEWISE_CACHE_DIR": str(tmp_path)}}

    tuning = lanewise("tune", job.path, *options, "--json", **cached)
    assert "[1/1] scale, block_order=tiled" in tuning.stderr
    winner = {"block_order": "tiled"}
    assert json.loads(tuning.stdout)["winners"] == [{"kernel": "scale", "choices": winner}]
    report = tmp_path / "report.json"
    lanewise("run", job.path, *options, "--report", report, **cached)
    assert json.loads(report.read_text())["compiles"] == 0
    assert first_step(lanewise, job, *options, **cached)["plan"]["tuned"] == winner
    assert "will not be kept" in lanewise("tune", job.path, *options, "--quiet").stderr
