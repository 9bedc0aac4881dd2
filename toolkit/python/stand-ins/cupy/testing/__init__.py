"""CuPy's helpers for tests."""

import functools
import importlib.metadata
import itertools
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy

from .._core.creation import asarray, asnumpy
from ._loops import *  # noqa: F403


def _on_host(name: str) -> Callable[..., None]:
    def check(actual: Any, desired: Any, *arguments: Any, **keywords: Any) -> None:
        __tracebackhide__ = True
        getattr(numpy.testing, name)(asnumpy(actual), asnumpy(desired), *arguments, **keywords)

    return check


assert_allclose = _on_host("assert_allclose")
assert_array_almost_equal = _on_host("assert_array_almost_equal")
assert_array_almost_equal_nulp = _on_host("assert_array_almost_equal_nulp")
assert_array_equal = _on_host("assert_array_equal")
assert_array_less = _on_host("assert_array_less")
assert_array_max_ulp = _on_host("assert_array_max_ulp")


def _for_module(xp: Any, values: Any, dtype: Any, order: Any) -> Any:
    return (xp.asarray if xp else asarray)(values.astype(dtype), order=order)


def shaped_arange(shape: Any, xp: Any = None, dtype: Any = numpy.float32, order: Any = "C") -> Any:
    values: Any = numpy.arange(1, numpy.prod(shape, dtype=int) + 1).reshape(shape)
    kind = numpy.dtype(dtype).kind
    values = values % 2 == 0 if kind == "b" else values * (1 + 1j) if kind == "c" else values
    return _for_module(xp, values, dtype, order)


def shaped_random(
    shape: Any,
    xp: Any = None,
    dtype: Any = numpy.float32,
    scale: float = 10,
    seed: int = 0,
    order: Any = "C",
) -> Any:
    state, kind = numpy.random.RandomState(seed), numpy.dtype(dtype).kind
    values: Any = (
        state.randint(2, size=shape) if kind == "b" else state.random_sample(shape) * scale
    )
    if kind == "c":
        values = values + 1j * scale * state.random_sample(shape)
    return _for_module(xp, numpy.asarray(values), dtype, order)


def product(parameter: dict[str, Iterable[Any]]) -> list[dict[str, Any]]:
    rows = itertools.product(*parameter.values())
    return [dict(zip(parameter, row, strict=True)) for row in rows]


def parameterize(*params: dict[str, Any]) -> Callable[[type], None]:
    """Replaces a class of tests by one for each set of attributes."""

    def expand(base: type) -> None:
        for i, values in enumerate(params):
            members = {k: staticmethod(v) if callable(v) else v for k, v in values.items()}
            name = f"{base.__name__}_param_{i}"
            made = type(name, (base,), members | {"__module__": base.__module__})
            setattr(sys.modules[base.__module__], name, made)

    return expand


def _mark(name: str, *arguments: Any, **keywords: Any) -> Any:
    return getattr(importlib.import_module("pytest").mark, name)(*arguments, **keywords)


slow = functools.partial(_mark, "slow")


def multi_gpu(gpu_num: int) -> Any:
    return _mark("skipif", gpu_num > 1, reason="the CPU is one device")


def with_requires(*requirements: str) -> Any:
    parse = importlib.import_module("packaging.requirements").Requirement
    try:
        is_met = all(
            each.specifier.contains(importlib.metadata.version(each.name), prereleases=True)
            for each in map(parse, requirements)
        )
    except importlib.metadata.PackageNotFoundError:
        is_met = False
    return _mark("skipif", not is_met, reason=f"requires {', '.join(requirements)}")
