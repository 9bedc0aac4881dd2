"""Which device the toolkit will choose, and its libraries."""

import ctypes
import functools
import os
import subprocess
import sys

from . import TOOLKIT


@functools.cache
def is_cpu() -> bool:
    if chosen := os.environ.get("LANEWISE_DEVICE"):
        return chosen.startswith("cpu")
    # Another process asks, because a process that has started CUDA cannot fork and go on with it.
    probe = "import ctypes; raise SystemExit(ctypes.CDLL('libcuda.so.1').cuInit(0) != 0)"
    asked = subprocess.run([sys.executable, "-I", "-S", "-c", probe], capture_output=True)
    return asked.returncode != 0


@functools.cache
def library(name: str) -> ctypes.CDLL:
    """`cudart` has the runtime API, and `cuda` the driver API and NVRTC."""
    return ctypes.CDLL(os.path.join(TOOLKIT, "lib64", f"liblanewise_{name}.so"))
