"""Lanewise's stand-in for CuPy, on the CPU. It is not CuPy.

Arrays live in Lanewise's memory, and Lanewise compiles kernels. Array functions are NumPy's.
"""

from collections.abc import Callable
from typing import Any

import numpy

from . import cuda as cuda
from . import exceptions as exceptions
from . import fft as fft
from . import linalg as linalg
from . import random as random
from . import testing as testing
from ._core import ElementwiseKernel as ElementwiseKernel
from ._core import RawKernel as RawKernel
from ._core import RawModule as RawModule
from ._core import ReductionKernel as ReductionKernel
from ._core import ndarray as ndarray
from ._core.creation import *  # noqa: F403
from ._core.mirror import mirror as _mirror
from ._util import clear_memo as clear_memo
from ._util import memoize as memoize
from .cuda.memory import get_default_memory_pool as get_default_memory_pool
from .cuda.memory import get_default_pinned_memory_pool as get_default_pinned_memory_pool

# The release whose interface this follows.
__version__ = "14.0.0+lanewise"

# NumPy has these, and CuPy does not.
_LACKING = """
    False_ ScalarType True_ asmatrix block bmat busday_count busday_offset busdaycalendar bytes_
    char clongdouble complex256 ctypeslib datetime64 datetime_as_string datetime_data einsum_path
    emath errstate f2py flexible float128 frompyfunc fromregex geomspace get_include getbufsize
    geterr geterrcall histogram_bin_edges info is_busday isnat little_endian longdouble ma matrix
    matvec memmap nanpercentile nanquantile ndenumerate nditer nested_iters object_ polyder polydiv
    polyint rec recarray record sctypeDict setbufsize seterr seterrcall show_runtime spacing str_
    strings test timedelta64 typecodes typing unstack vecdot vecmat void
"""
__getattr__ = _mirror(globals(), numpy, lacking=_LACKING)


def is_available() -> bool:
    return True


def show_config() -> None:
    print(f"Lanewise's stand-in for CuPy, on the CPU, with NumPy {numpy.__version__}")


def get_array_module(*arguments: object) -> Any:
    from ._core.mirror import Wrapped

    return __import__(
        __name__ if any(isinstance(each, ndarray | Wrapped) for each in arguments) else "numpy"
    )


def fuse(function: Callable[..., Any] | None = None, *, kernel_name: str | None = None) -> Any:
    """The function runs as it is written, one array function after another."""
    return function or fuse
