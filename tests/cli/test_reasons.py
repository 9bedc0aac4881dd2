"""A reason names the real cause, and a line of the user's own source."""

import json

import pytest

SOURCE = """\
#include <cooperative_groups.h>
__global__ void bump(float* x) { x[threadIdx.x] += 1; }
__global__ void parent(float* x) { bump<<<1, 1>>>(x); }
__global__ void halves(float* x) {
  auto tile = cooperative_groups::tiled_partition<64>(cooperative_groups::this_thread_block());
  tile.sync();
  x[threadIdx.x] = 1;
}
"""


def launch(kernel):
    return f'kernel = "{kernel}"\ngrid = [1]\nblock = [128]\nargs = ["y"]\n'


def write_job(job, *steps):
    job.source.write_text(SOURCE)
    job.path.write_text(
        'source = "kernel.cu"\n[buffers]\nx = { file = "x.npy" }\n'
        'y = { type = "float32", shape = [128], output = true }\n'
        + "".join(f"[[launch]]\n{step}\n" for step in steps)
    )


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (launch("parent"), "parent is never fused: it launches kernels"),
        (launch("bump") + "cooperative = true", "bump is never fused: it is a cooperative launch"),
        (
            'matmul = ["x", "x"]\nto = "y"\nm = 2\nn = 2\nk = 2\nbeta = 1',
            "matmul is never fused: it is a matrix product",
        ),
    ],
)
def test_work_that_is_never_fused_says_why(lanewise, job, step, reason):
    write_job(job, launch("bump"), step, launch("bump"))
    refusals = json.loads(lanewise("explain", job.path, "--json").stdout)["refusals"]
    reasons = {(each["earlier"], each["later"]): each["reason"] for each in refusals}
    assert reasons[0, 1].startswith(reason)
    assert reasons[1, 2].startswith(reason)


def test_a_cause_in_a_built_in_header_is_blamed_on_its_caller(lanewise, job):
    write_job(job, launch("halves"))
    plan = lanewise("explain", job.path, "--device", "cpu").stdout
    assert "kernel.cu:6: this kernel runs warp by warp" in plan
