"""Real ranks, started by mpirun."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build"
PYTHON = [sys.executable, "-m", "mpi4py"]
SOLVERS = {
    "c++": [BUILD / "bin/lanewise-example-heat"],
    "python": [*PYTHON, ROOT / "examples/heat/heat.py"],
}

pytestmark = pytest.mark.skipif(not shutil.which("mpirun"), reason="no MPI")


@pytest.fixture
def mpirun(tmp_path):
    environment = os.environ | {
        "LANEWISE_CACHE": "disk",
        "LANEWISE_CACHE_DIR": str(tmp_path / "cache"),
        "PYTHONPATH": str(BUILD / "python"),
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_pml": "ob1",
    }
    environment.pop("LANEWISE_THREADS", None)

    def run(ranks, *command, options=()):
        launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", ranks, *options]
        done = subprocess.run(
            [*map(str, launcher), *map(str, command)],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize("ranks", [2, 4])
def test_the_library_in_cpp(mpirun, ranks):
    output = mpirun(ranks, BUILD / "bin/lanewise-mpi-tests", options=["--bind-to", "none"])
    assert output.count("[  PASSED  ]") == ranks


@pytest.mark.parametrize("ranks", [2, 3])
def test_the_library_in_python(mpirun, ranks):
    script = Path(__file__).parent / "mpi/on_every_rank.py"
    assert mpirun(ranks, *PYTHON, script, options=["--bind-to", "none"]).count("passed") == ranks


def solve_with_numpy(width, height, steps):
    y, x = np.mgrid[: height + 2, :width]
    plate = np.where((x // 24 + y // 24) % 2, 90.0, 10.0)
    for _ in range(steps):
        around = plate[1:-1, :-2] + plate[1:-1, 2:] + plate[:-2, 1:-1] + plate[2:, 1:-1]
        plate[1:-1, 1:-1] += 0.2 * (around - 4 * plate[1:-1, 1:-1])
    return plate[1:-1]


def test_the_solver_gives_the_same_bytes_on_any_ranks(mpirun, tmp_path):
    width, height, steps = 131, 97, 230
    file = tmp_path / "plate.bin"
    results = set()
    for solver in SOLVERS.values():
        for ranks in (1, 2, 4):
            file.write_bytes(bytes(10**6))
            summary = mpirun(ranks, *solver, width, height, steps, file)
            results.add((file.read_bytes(), summary.split(",")[0]))
    [(plate, summary)] = results
    assert summary == f"{steps} steps"
    np.testing.assert_allclose(
        np.frombuffer(plate, np.float32).reshape(height, width),
        solve_with_numpy(width, height, steps),
        rtol=1e-5,
    )
