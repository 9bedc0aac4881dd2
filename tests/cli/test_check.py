import os

import pytest


@pytest.fixture
def overrun(job):
    job.edit("[4, 2.0,", "[5, 2.0,")
    job.source.write_text(job.source.read_text().replace("float* x", "float* in"))
    job.source.write_text(job.source.read_text().replace("x[i]", "in[i]"))
    return job


def test_a_bug_is_explained_and_nothing_is_written(lanewise, overrun):
    report = lanewise("run", overrun.path, "--check", "--out", overrun.out, status=3).stderr
    assert "kernel 'scale' has 1 bug" in report
    assert "kernel.cu:4: out-of-bounds read of 4 bytes" in report
    assert "block (0, 0, 0), thread (4, 0, 0)" in report
    assert "offset 16 (element 4) of buffer 'x' (passed as 'in')" in report
    assert not list(overrun.out.iterdir())


def test_a_cached_unchecked_kernel_is_not_taken_for_a_checked_one(lanewise, overrun):
    lanewise("explain", overrun.path, "--device", "cpu")
    lanewise("run", overrun.path, "--check", "--engine", "vector", status=3)


def test_the_environment_can_ask_for_checks(lanewise, overrun):
    environment = os.environ | {"LANEWISE_CHECK": "1"}
    done = lanewise("run", overrun.path, "--device", "cpu", env=environment, status=3)
    assert "out-of-bounds" in done.stderr


def test_a_correct_job_runs_as_usual(lanewise, job):
    assert "is as expected" in lanewise("run", job.path, "--check").stdout


def test_a_gpu_is_refused(lanewise, job):
    done = lanewise("run", job.path, "--check", "--device", "sm_90", status=2)
    assert "only on the CPU" in done.stderr
