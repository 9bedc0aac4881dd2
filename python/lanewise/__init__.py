"""Compiles CUDA C++ kernels at run time, and runs them on an NVIDIA GPU or on the CPU."""

from ._core import *  # noqa: F403
from ._core import version as version
from ._raw import RawKernel as RawKernel
from ._raw import RawModule as RawModule

__version__ = version()
