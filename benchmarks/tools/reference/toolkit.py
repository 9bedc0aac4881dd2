"""Finding the CUDA toolkit, and calling its bindings."""

from __future__ import annotations

import functools
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from cuda.bindings import driver

from reference.job import Array, JobError


class DeviceError(Exception):
    """A CUDA call or a kernel failed."""


def toolkit_file(*patterns: str) -> Path:
    """Return the first file of the CUDA toolkit that matches one of the patterns."""
    if home := os.environ.get("CUDA_HOME"):
        root = Path(home)
    elif nvcc := shutil.which("nvcc"):
        root = Path(nvcc).resolve().parent.parent
    else:
        raise JobError("no CUDA toolkit: set CUDA_HOME or put nvcc on PATH")
    for pattern in patterns:
        for match in root.glob(pattern):
            return match
    raise JobError(f"{patterns[0]} not found under {root}")


def checked(result: tuple[Any, ...]) -> Any:
    """Unwrap the (status, values...) tuple that every cuda-bindings call returns."""
    status, *values = result
    if status.value != 0:
        raise DeviceError(status.name)
    return values[0] if len(values) == 1 else values


@functools.cache
def open_device() -> str:
    """Make the first GPU current for the life of the process and return its architecture."""
    checked(driver.cuInit(0))
    device = checked(driver.cuDeviceGet(0))
    checked(driver.cuCtxSetCurrent(checked(driver.cuDevicePrimaryCtxRetain(device))))
    major = driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
    minor = driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
    digits = (checked(driver.cuDeviceGetAttribute(part, device)) for part in (major, minor))
    return "sm_{}{}".format(*digits)


def pointers_to(values: Sequence[Array]) -> Array:
    """Build the void** of a launch call. The caller keeps `values` alive."""
    return np.array([value.ctypes.data for value in values], dtype=np.uint64)
