"""Fixtures for the tests of the Python package, which the build leaves in build/python."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import lanewise as lw

SAXPY = """
extern "C" __global__ void saxpy(int n, float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
"""


@pytest.fixture
def gpu():
    if lw.Device.cuda_count() == 0:
        pytest.skip("no GPU")
    return lw.Device.cuda()


@pytest.fixture
def cpu():
    return lw.Device.cpu()


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def saxpy_source():
    return SAXPY


@pytest.fixture
def saxpy():
    return lw.RawKernel(SAXPY, "saxpy")


@pytest.fixture
def script():
    """Runs code in a new interpreter, where SAXPY is defined, and returns what it printed."""

    def run(code, **options):
        folders = [str(Path(lw.__file__).parents[1]), os.environ.get("PYTHONPATH", "")]
        # A shell's background job would ignore Ctrl-C.
        python = ["env", "--default-signal=INT", sys.executable]
        done = subprocess.run(
            [*python, "-c", f"SAXPY = {SAXPY!r}\n{textwrap.dedent(code)}"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, folders))},
            capture_output=True,
            text=True,
            timeout=120,
            **options,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert "Traceback" not in done.stderr and "nanobind" not in done.stderr, done.stderr
        return done.stdout

    return run
