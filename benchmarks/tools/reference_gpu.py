#!/usr/bin/env python3
"""Run job files on an NVIDIA GPU with plain NVRTC, launch by launch, with no fusion.

    reference_gpu.py FOLDER                          check every job.toml under a folder
    reference_gpu.py --record --repeat 3 JOB...      write the expected files
    reference_gpu.py --compile-only FOLDER           compile for sm_90; needs no GPU

Needs Python 3.11 or later, numpy, cuda-bindings, and a CUDA toolkit found through CUDA_HOME or
nvcc on PATH. Exit status: 0 success; 1 a result differs; 2 a bad job or source; 3 a device fault.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from reference.job import Array, Job, JobError, read_job
from reference.loaded_job import LoadedJob
from reference.program import compile_job
from reference.toolkit import DeviceError

OK, DIFFERS, BAD_JOB, FAULT = range(4)


def run_job(job: Job) -> dict[str, Array]:
    """Run a job once from a fresh state and return its outputs."""
    with LoadedJob(job) as loaded:
        loaded.launch_all()
        return loaded.outputs()


def compare(got: Array, want: Array, rtol: float = 0.0, atol: float = 0.0) -> str | None:
    """Apply the job format's rule. Return None on a pass, or else what differs."""
    if got.dtype != want.dtype or got.shape != want.shape:
        return f"got {got.dtype}{got.shape}, want {want.dtype}{want.shape}"
    if got.dtype.kind in "fc":
        wide = np.promote_types(got.dtype, np.float64)
        wide_got, wide_want = got.astype(wide), want.astype(wide)
        with np.errstate(over="ignore"):
            passed = np.isclose(wide_got, wide_want, rtol=rtol, atol=atol, equal_nan=True)
    else:
        passed = got == want
    wrong = np.flatnonzero(~passed)
    if wrong.size == 0:
        return None
    at = wrong[0]
    return f"{wrong.size} of {got.size} differ; [{at}] is {got.flat[at]!s}, want {want.flat[at]!s}"


def check_job(job: Job, *, record: bool = False, repeat: int = 1) -> list[str]:
    """Run a job `repeat` times and list its mismatches.

    With `record`, the first run is the expectation, written only if the other runs agree with it.
    """
    runs = [run_job(job) for _ in range(repeat)]
    problems = []
    expected: dict[Path, Array] = {}
    for name, buffer in job.buffers.items():
        if not buffer.output or buffer.expect is None:
            continue
        if not record and not buffer.expect.exists():
            raise JobError(f"{buffer.expect.name} is missing; write it with --record")
        want = expected[buffer.expect] = runs[0][name] if record else np.load(buffer.expect)
        for number, outputs in enumerate(runs, start=1):
            if difference := compare(outputs[name], want, buffer.rtol, buffer.atol):
                problems.append(f"{name} (run {number}): {difference}")
    if record and not problems:
        for path, array in expected.items():
            np.save(path, array)
    return problems


def _run_here(path: Path, args: argparse.Namespace) -> tuple[int, str]:
    try:
        job = read_job(path)
        if args.compile_only:
            compile_job(job)
            return OK, ""
        problems = check_job(job, record=args.record, repeat=args.repeat)
    except JobError as error:
        return BAD_JOB, str(error)
    except DeviceError as error:
        return FAULT, str(error)
    return DIFFERS if problems else OK, "\n".join(problems)


def _run_isolated(path: Path, args: argparse.Namespace) -> tuple[int, str]:
    """Run one job in its own process, because a kernel fault spoils the whole CUDA context."""
    command = [sys.executable, __file__, "--worker", f"--repeat={args.repeat}", str(path)]
    command += ["--record"] * args.record + ["--compile-only"] * args.compile_only
    try:
        child = subprocess.run(
            command, capture_output=True, text=True, timeout=args.timeout, check=False
        )
    except subprocess.TimeoutExpired:
        return FAULT, f"no result after {args.timeout:g} s"
    status = child.returncode if child.returncode in (OK, DIFFERS, BAD_JOB) else FAULT
    return status, (child.stdout + child.stderr).strip()


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="+", type=Path, help="job files, or folders to search")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--record", action="store_true", help="write the expected files")
    mode.add_argument("--compile-only", action="store_true", help="compile without running")
    parser.add_argument("--repeat", type=int, default=1, help="runs per job; all must agree")
    parser.add_argument("--parallel", type=int, default=4, help="jobs to run at a time")
    parser.add_argument("--timeout", type=float, default=120.0, help="seconds allowed per job")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args(argv)
    if min(args.repeat, args.parallel) < 1:
        parser.error("--repeat and --parallel must be at least 1")

    if args.worker:
        status, message = _run_here(args.paths[0], args)
        print(message)
        return status

    jobs = [job for p in args.paths for job in (sorted(p.rglob("job.toml")) if p.is_dir() else [p])]
    if not jobs:
        parser.error("no job.toml found")
    statuses = []
    with ThreadPoolExecutor(args.parallel) as pool:
        results = pool.map(lambda path: _run_isolated(path, args), jobs)
        for path, (status, message) in zip(jobs, results, strict=True):
            statuses.append(status)
            print(f"{('ok', 'DIFFERS', 'BAD JOB', 'FAULT')[status]:8}{path}", flush=True)
            for line in message.splitlines():
                print(f"        {line}")
    print(f"{statuses.count(OK)} of {len(jobs)} jobs passed")
    return max(statuses)


if __name__ == "__main__":
    sys.exit(main())
