"""What cuSPARSELt's descriptors say: matrices at raw addresses, and their product."""

import ctypes
from dataclasses import dataclass, replace
from typing import Any

import numpy
from cupy._core.array import HostArray
from cupy.cuda import runtime

from . import _sparsity, cusparse
from .cusparse import CuSparseError

_DTYPES = {
    runtime.CUDA_R_16F: "e",
    runtime.CUDA_R_32F: "f",
    runtime.CUDA_R_8I: "b",
    runtime.CUDA_R_32I: "i",
}


def require(condition: object, rule: str) -> None:
    if not condition:
        raise CuSparseError(rule)


def memory_at(address: int, size: int) -> HostArray:
    require(address, "a pointer is null")
    runtime.deviceSynchronize()
    return numpy.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(address))


@dataclass(frozen=True)
class Matrix:
    shape: tuple[int, ...]
    steps: tuple[int, ...]  # in elements
    dtype: numpy.dtype[Any]
    is_structured: bool

    @property
    def T(self) -> "Matrix":
        return replace(self, shape=self.shape[::-1], steps=self.steps[::-1])

    def operand(self, is_a: object, operation: int) -> "Matrix":
        """A or B, turned so that the product sums along its rows, as sparsity runs."""
        require(operation in (0, 1), f"the operation {operation} is not supported")
        is_transposed = operation == cusparse.CUSPARSE_OPERATION_TRANSPOSE
        return self.T if is_transposed == bool(is_a) else self

    def at(self, address: int) -> HostArray:
        strides = [step * self.dtype.itemsize for step in self.steps]
        last = sum((n - 1) * stride for n, stride in zip(self.shape, strides, strict=True))
        memory = memory_at(address, last + self.dtype.itemsize)
        return numpy.ndarray(self.shape, self.dtype, memory, 0, strides)

    @property
    def compressed_size(self) -> int:
        return _sparsity.compressed_size(self.shape[0] * self.shape[1], self.dtype)

    def read(self, address: int) -> HostArray:
        """The values of an operand, which is compressed if it is structured."""
        if not self.is_structured:
            return self.at(address)
        return _sparsity.expand(memory_at(address, self.compressed_size), self.shape, self.dtype)


def describe(
    rows: int, cols: int, ld: int, alignment: int, value_type: int, order: int, is_structured: bool
) -> Matrix:
    if value_type not in _DTYPES:
        raise NotImplementedError(
            f"the value type {value_type} is not supported: only float16, float32, int8 and int32"
        )
    dtype = numpy.dtype(_DTYPES[value_type])
    unit = (32 if is_structured else 16) // dtype.itemsize
    for name, size in (("rows", rows), ("cols", cols), ("ld", ld)):
        require(size > 0 and size % unit == 0, f"{name} must be a multiple of {unit}, not {size}")
    require(alignment > 0 and alignment % 16 == 0, "the alignment must be a multiple of 16")
    by_rows = order == cusparse.CUSPARSE_ORDER_ROW
    require(by_rows or order == cusparse.CUSPARSE_ORDER_COL, f"{order} is not an order")
    require(ld >= (cols if by_rows else rows), f"ld is {ld}, too small for {rows} by {cols}")
    return Matrix((rows, cols), (ld, 1) if by_rows else (1, ld), dtype, is_structured)


@dataclass(frozen=True)
class Product:
    a: Matrix  # m by k
    b: Matrix  # n by k
    c: Matrix  # D has the same layout

    def __post_init__(self) -> None:
        a, b, c = self.a, self.b, self.c
        require(a.is_structured != b.is_structured, "exactly one of A and B must be structured")
        require(not c.is_structured, "C must be dense")
        require(
            a.shape[1] == b.shape[1] and c.shape == (a.shape[0], b.shape[0]),
            f"the product of {a.shape} and {b.T.shape} is not {c.shape}",
        )
        require(
            a.dtype.char + b.dtype.char + c.dtype.char in ("eee", "fff", "bbb", "bbi", "bbe"),
            f"the types {a.dtype}, {b.dtype} and {c.dtype} do not go together",
        )

    @property
    def structured(self) -> Matrix:
        return self.a if self.a.is_structured else self.b

    def run(self, alpha: float, a: int, b: int, beta: float, c: int, d: int) -> None:
        # Doubles sum products of int8 exactly, and unlike integers they have a BLAS.
        wide = "d" if self.a.dtype.kind == "i" else "f"
        with numpy.errstate(all="ignore"):
            result = alpha * (self.a.read(a).astype(wide) @ self.b.read(b).astype(wide).T)
            if beta:
                result += beta * self.c.at(c).astype(wide)
            if self.c.dtype.kind == "i":
                limits = numpy.iinfo(self.c.dtype)
                result = result.round().clip(limits.min, limits.max)
            self.c.at(d)[...] = result
