"""Compiles CUDA C++ kernels at run time, and runs them on an NVIDIA GPU or on the CPU."""

from . import _core, _options
from ._core import *  # noqa: F403
from ._core import version as version
from ._errors import CheckError as CheckError
from ._errors import CompileError as CompileError
from ._errors import DeviceError as DeviceError
from ._errors import Error as Error
from ._errors import InternalError as InternalError
from ._errors import UsageError as UsageError
from ._raw import RawKernel as RawKernel
from ._raw import RawModule as RawModule

__version__ = version()
_options.accept_spellings(_core.Engine, _core.OptimizationLevel)
