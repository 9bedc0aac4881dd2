"""SciPy's sparse matrices, with their arrays in our memory."""

from collections.abc import Callable
from typing import Any

import numpy
import scipy.sparse
from cupy._core.array import Holder, call
from cupy._core.mirror import Wrapped, mirror
from cupy.cuda import runtime


class spmatrix(Wrapped):
    __array_priority__ = 101

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        make = getattr(scipy.sparse, type(self).__name__)
        self._host = call(make, arguments, keywords)._host

    def get(self, stream: object = None) -> Any:
        runtime.deviceSynchronize()
        return self._host.copy()

    def __repr__(self) -> str:
        return repr(self._host)


class coo_matrix(spmatrix):
    pass


class csc_matrix(spmatrix):
    pass


class csr_matrix(spmatrix):
    pass


class dia_matrix(spmatrix):
    pass


def issparse(x: object) -> bool:
    return isinstance(x, spmatrix)


isspmatrix = issparse


def _hold(matrix: Any) -> Holder:
    held: spmatrix = object.__new__(globals()[f"{matrix.format}_matrix"])
    held._host = matrix
    for name in ("data", "indices", "indptr", "row", "col", "offsets"):
        if hasattr(matrix, name):
            setattr(matrix, name, call(numpy.asarray, [getattr(matrix, name)], {}, True)._host)
    return held


def _operator(name: str) -> Callable[..., Any]:
    return lambda self, *others: call(getattr(type(self._host), name), (self, *others), {})


for _name in ("add", "radd", "sub", "rsub", "mul", "rmul", "matmul", "rmatmul", "truediv", "neg"):
    setattr(spmatrix, f"__{_name}__", _operator(f"__{_name}__"))
Holder.makers["scipy.sparse"] = _hold
__getattr__ = mirror(globals(), scipy.sparse)
