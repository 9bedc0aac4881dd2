"""Lanewise's stand-in for CuPy's extensions, on the CPU."""

import importlib
from typing import Any

import cupy
import numpy
from cupy._core.array import call

empty_pinned, empty_like_pinned = numpy.empty, numpy.empty_like
zeros_pinned, zeros_like_pinned = numpy.zeros, numpy.zeros_like


def scatter_add(a: Any, slices: Any, value: Any) -> None:
    call(numpy.add.at, (a, slices, value), {}, takes_host_arrays=True)


def rsqrt(x: Any) -> Any:
    return 1 / cupy.sqrt(x)


def __getattr__(name: str) -> Any:
    if name in ("cusparse", "cutensor", "jit", "profiler", "scipy", "time"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"Lanewise's stand-in for cupyx has no attribute {name!r}")
