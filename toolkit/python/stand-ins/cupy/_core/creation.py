"""The functions that move arrays to and from the host, or make them without values."""

from typing import Any

import numpy

from .array import call, check_operands, from_protocols, ndarray

__all__ = ["array", "asanyarray", "asarray", "asnumpy", "empty", "empty_like", "from_dlpack"]


def array(
    obj: Any,
    dtype: Any = None,
    copy: bool | None = True,
    order: Any = "K",
    subok: bool = False,
    ndmin: int = 0,
    *,
    blocking: bool = False,
) -> Any:
    keywords = {"dtype": dtype, "copy": copy or None, "order": order, "ndmin": ndmin}
    return call(numpy.array, (obj,), keywords, takes_host_arrays=True)


def asarray(
    a: Any,
    dtype: Any = None,
    order: Any = None,
    *,
    copy: bool | None = None,
    blocking: bool = False,
) -> Any:
    return array(a, dtype, copy, order or "K")


asanyarray = asarray


def from_dlpack(x: Any, /) -> Any:
    return x if isinstance(x, ndarray) else asarray(numpy.from_dlpack(x))


def asnumpy(
    a: Any, stream: object = None, order: Any = "C", out: Any = None, *, blocking: bool = True
) -> Any:
    if isinstance(a := from_protocols(a), ndarray):
        return a.get(stream, order, out)
    return numpy.asarray(a, order=order)


def empty(shape: Any, dtype: Any = float, order: Any = "C") -> ndarray:
    return ndarray(shape, dtype, order=order)


def empty_like(
    prototype: Any, dtype: Any = None, order: Any = "K", subok: None = None, shape: Any = None
) -> ndarray:
    if not isinstance(prototype, numpy.ndarray):
        check_operands([prototype])
        prototype = from_protocols(prototype)._host
    like = numpy.empty_like(prototype, dtype, order, shape=shape)
    return ndarray(like.shape, like.dtype, strides=like.strides)
