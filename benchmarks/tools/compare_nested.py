#!/usr/bin/env python3
"""Time workloads whose kernels launch kernels on an NVIDIA GPU, beside CUDA's own launches.

    CUDA   the same source, built by NVRTC and linked with its device runtime, with the limit on
           pending launches raised so that none is lost

Each is timed from submit to finish with the data resident and the code compiled. The ratio is
CUDA's time over Lanewise's: above 1, Lanewise is faster. Needs what reference_gpu.py needs.
"""

from __future__ import annotations

import argparse
import dataclasses
import sys
from pathlib import Path

import harness
from cuda.bindings import driver
from harness import Workload, WorkloadError
from reference.job import JobError, read_job
from reference.loaded_job import LoadedJob
from reference.toolkit import DeviceError, checked, open_device

PENDING_LAUNCHES = 40_000


def time_cuda(path: Path, workload: Workload) -> float:
    open_device()
    limit = driver.CUlimit.CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT
    checked(driver.cuCtxSetLimit(limit, PENDING_LAUNCHES))
    job = read_job(path)
    with LoadedJob(dataclasses.replace(job, options=[*job.options, "-rdc=true"])) as loaded:
        loaded.launch_all()
        for name, got in loaded.outputs().items():
            harness.check_output("CUDA", name, got, workload["expect"][name])
        return harness.median_ms(loaded.launch_all)


def set_up(args: argparse.Namespace) -> harness.Measure:
    def measure(folder: Path, workload: Workload) -> harness.Times:
        with harness.temporary_job(folder, workload) as job:
            try:
                times = {"CUDA": time_cuda(job, workload)}
            except (DeviceError, JobError) as error:
                raise WorkloadError(f"CUDA: {error}") from error
            if args.lanewise:
                lanewise = harness.Lanewise(args.lanewise, ["--device", "cuda"])
                times[harness.OURS] = lanewise.measure(job, workload)
        return times

    return measure


if __name__ == "__main__":
    sys.exit(harness.main(harness.make_parser(__doc__), set_up))
