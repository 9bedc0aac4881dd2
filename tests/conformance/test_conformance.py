import itertools
import os
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
CASES = sorted(str(job.parent.relative_to(HERE)) for job in HERE.glob("*/*/job.toml"))
LEVELS = ["O0", "O1", "O2", "O3", "Os"]
WIDTHS = [128, 256, 512]
THREADS = [1, 2, 3, 16]


def defined_bytes(path):
    """A sum of two NaNs may be either, so which NaN an element holds is not promised."""
    if path.suffix != ".npy":
        return path.read_bytes()
    values = np.load(path)
    if values.dtype.kind == "f":
        values[np.isnan(values)] = np.nan
    return values.tobytes()


@pytest.mark.parametrize("case", CASES)
def test_gives_what_a_gpu_gave(lanewise, target, case):
    job = HERE / case / "job.toml"
    assert "is as expected" in lanewise("run", job, *target).stdout


@pytest.mark.parametrize("case", CASES)
def test_checked_mode_finds_nothing(lanewise, case):
    assert "is as expected" in lanewise("run", HERE / case / "job.toml", "--check").stdout


@pytest.mark.parametrize("case", CASES)
def test_fusion_changes_no_byte(lanewise, device, case, tmp_path):
    job = HERE / case / "job.toml"
    fused, unfused = tmp_path / "fused", tmp_path / "unfused"
    lanewise("run", job, *device, "--out", fused)
    lanewise("run", job, *device, "--out", unfused, "--no-fuse")
    outputs = sorted(path.name for path in unfused.iterdir())
    assert outputs
    for name in outputs:
        assert defined_bytes(fused / name) == defined_bytes(unfused / name), name


@pytest.mark.parametrize("case", [case for case in CASES if case.startswith(("graphs", "warp"))])
def test_compiles_for_a_gpu_that_is_not_here(lanewise, case):
    done = lanewise(
        "explain", HERE / case / "job.toml", "--device", "sm_90", "--plan", "coarsening=4"
    )
    assert "planning failed" not in done.stdout


def plans_for(case):
    """Each level, width and thread count at least once; with LANEWISE_EVERY_PLAN, all mixtures."""
    if os.environ.get("LANEWISE_EVERY_PLAN"):
        return itertools.product(LEVELS, WIDTHS, THREADS)
    turn = CASES.index(case)
    return [
        (level, WIDTHS[(turn + i) % 3], THREADS[(turn // 3 + i) % 4])
        for i, level in enumerate(LEVELS)
    ]


@pytest.mark.parametrize("case", CASES)
def test_no_plan_changes_a_result(lanewise, device, case):
    for level, bits, threads in plans_for(case):
        plan = f"optimization={level},vector_bits={bits},threads={threads}"
        environment = os.environ | {"LANEWISE_THREADS": str(threads)}
        done = lanewise("run", HERE / case / "job.toml", *device, "--plan", plan, env=environment)
        assert "is as expected" in done.stdout, plan
