"""What `cupyx.jit` offers to a kernel, and Python's own functions that a kernel may call."""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy
from cupy._core.operands import c_type

from ._values import UINT, Array, Value, apply, convert, dtype_of, to_value


class Builtin(NamedTuple):
    """`translate` takes the translator of the calling function, and then the arguments."""

    translate: Callable[..., Any]


def element(translator: Any, array: Any, index: Any) -> Value:
    if not isinstance(array, Value) or not isinstance(array.type, Array):
        raise TypeError("only an array or a tuple has elements")
    indices = [
        to_value(each, translator.mode) for each in (index if type(index) is tuple else [index])
    ]
    if len(indices) != array.type.ndim or any(dtype_of(i).kind not in "iu" for i in indices):
        raise IndexError(f"give one integer for each of the array's {array.type.ndim} axes")
    places = ", ".join(f"ptrdiff_t({each.code})" for each in indices)
    code = places if len(indices) == 1 else f"cupy_coordinates({places}).each"
    return Value(f"{array.code}[{code}]", array.type.element)


def member(array: Value, name: str) -> Any:
    if isinstance(array.type, Array) and array.type.c_type.startswith("CArray"):
        long = numpy.dtype("int64")
        if name in ("shape", "strides"):
            return tuple(Value(f"{array.code}.{name}()[{i}]", long) for i in range(array.type.ndim))
        if name in ("size", "ndim"):
            return array.type.ndim if name == "ndim" else Value(f"{array.code}.size()", long)
    raise NotImplementedError(f"Lanewise's stand-in for cupyx.jit lacks the attribute {name}")


def _shared_memory(translator: Any, dtype: Any, size: int | None, alignment: int = 16) -> Value:
    kind, name = numpy.dtype(dtype), translator.fresh_name()
    storage, count = ("extern __shared__", "") if size is None else ("__shared__", int(size))
    translator.declarations.append(
        f"{storage} __align__({int(alignment)}) {c_type(kind)} {name}[{count}];"
    )
    return Value(name, Array(f"{c_type(kind)}*", kind, 1))


def _atomic(name: str, translator: Any, array: Any, index: Any, *values: Any) -> Value:
    target = element(translator, array, index)
    given = [
        convert(to_value(each, translator.mode), dtype_of(target), "same_kind") for each in values
    ]
    return Value(
        f"atomic{name}(&{target.code}, {', '.join(each.code for each in given)})", target.type
    )


def _shuffle(
    name: str, translator: Any, mask: Any, var: Any, val_id: Any, width: Any = 32
) -> Value:
    given = [to_value(each, translator.mode) for each in (mask, var, val_id, width)]
    return Value(f"__{name}({', '.join(each.code for each in given)})", given[1].type)


def _syncwarp(translator: Any, *, mask: Any = 0xFFFFFFFF) -> Value:
    return Value(f"__syncwarp({to_value(mask, translator.mode).code})", UINT)


def _by_axis(form: str, translator: Any, ndim: int) -> Any:
    values = tuple(Value(form.replace("#", axis), UINT) for axis in "xyz"[:ndim])
    return values[0] if ndim == 1 else values


def _fold(ufunc: numpy.ufunc, translator: Any, *values: Any) -> Any:
    return functools.reduce(lambda a, b: apply(ufunc, [a, b], translator.mode), values)


def _builtin(function: Callable[..., Any], *first: Any) -> Builtin:
    return Builtin(functools.partial(function, *first))


NAMES: dict[str, Any] = {
    "range_": range,
    "warpsize": 32,
    "shared_memory": Builtin(_shared_memory),
    "syncthreads": Builtin(lambda _: Value("__syncthreads()", UINT)),
    "syncwarp": Builtin(_syncwarp),
    "laneid": Builtin(lambda _: Value("cupy_lane()", UINT)),
    "grid": _builtin(_by_axis, "(blockIdx.# * blockDim.# + threadIdx.#)"),
    "gridsize": _builtin(_by_axis, "(gridDim.# * blockDim.#)"),
}
for _name in ("threadIdx", "blockIdx", "blockDim", "gridDim"):
    NAMES[_name] = SimpleNamespace(**{axis: Value(f"{_name}.{axis}", UINT) for axis in "xyz"})
for _name in ("Add", "Sub", "Exch", "Min", "Max", "Inc", "Dec", "CAS", "And", "Or", "Xor"):
    NAMES[f"atomic_{_name.lower()}"] = _builtin(_atomic, _name)
for _name in ("shfl_sync", "shfl_up_sync", "shfl_down_sync", "shfl_xor_sync"):
    NAMES[_name] = _builtin(_shuffle, _name)

OF_PYTHON: dict[Any, Builtin] = {
    len: Builtin(
        lambda _, each: member(each, "shape")[0] if isinstance(each, Value) else len(each)
    ),
    min: _builtin(_fold, numpy.minimum),
    max: _builtin(_fold, numpy.maximum),
}
