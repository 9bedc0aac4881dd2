"""SciPy's functions for our arrays."""

import importlib
from typing import Any

import cupy


def get_array_module(*arguments: object) -> Any:
    is_ours = cupy.get_array_module(*arguments) is cupy
    return importlib.import_module(__name__ if is_ours else "scipy")


def __getattr__(name: str) -> Any:
    if name in ("fft", "linalg", "ndimage", "signal", "sparse", "special", "stats"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"Lanewise's stand-in for cupyx.scipy has no attribute {name!r}")
