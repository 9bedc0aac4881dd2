"""Kernels that nvcc 13 takes, and Clang alone does not. Those with a job assert their results."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent
CASES = sorted(source.parent.name for source in HERE.glob("*/kernel.cu"))


@pytest.mark.parametrize("case", [case for case in CASES if (HERE / case / "job.toml").exists()])
def test_its_assertions_hold(lanewise, device, case):
    assert "ran in" in lanewise("run", HERE / case / "job.toml", *device).stdout


@pytest.mark.parametrize("machine", ["cpu", "sm_90"])
@pytest.mark.parametrize("case", CASES)
def test_compiles_without_fibers(lanewise, machine, case):
    listing = lanewise("compile", HERE / case / "kernel.cu", "--device", machine).stdout
    assert listing
    assert "fibers" not in listing


@pytest.mark.parametrize("case", CASES)
def test_compiles_as_part_of_a_program(lanewise, case, tmp_path):
    done = lanewise("nvcc", "-arch=sm_90", "-c", HERE / case / "kernel.cu", "-o", tmp_path / "k.o")
    assert "error" not in done.stderr
    assert b"LANEWISE" in (tmp_path / "k.o").read_bytes()
