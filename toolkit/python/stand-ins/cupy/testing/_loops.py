"""Decorators that run a test several times: for each dtype, or for NumPy and for CuPy."""

import functools
import importlib
import inspect
import unittest
from collections.abc import Callable, Iterable
from typing import Any

import numpy

from .._core.array import ndarray

__all__ = [
    "for_all_dtypes",
    "for_complex_dtypes",
    "for_dtypes",
    "for_float_dtypes",
    "for_int_dtypes",
    "for_orders",
    "for_signed_dtypes",
    "for_unsigned_dtypes",
    "numpy_cupy_allclose",
    "numpy_cupy_array_almost_equal",
    "numpy_cupy_array_equal",
]

Test = Callable[..., Any]
Decorator = Callable[[Test], Test]


def _supplying(name: str, test: Test, wrapper: Any) -> Any:
    """Hides a parameter from pytest, which would look for a fixture."""
    signature = inspect.signature(test)
    rest = [each for each in signature.parameters.values() if each.name != name]
    functools.update_wrapper(wrapper, test).__dict__["__signature__"] = signature.replace(
        parameters=rest
    )
    return wrapper


def for_orders(orders: Iterable[Any], name: str = "order") -> Decorator:
    values = list(orders)

    def decorate(test: Test) -> Any:
        def loop(*arguments: Any, **keywords: Any) -> None:
            for value in values:
                try:
                    test(*arguments, **keywords, **{name: value})
                except (unittest.SkipTest, importlib.import_module("pytest").skip.Exception):
                    continue
                except Exception as error:
                    error.add_note(f"{name} is {value}")
                    raise

        return _supplying(name, test, loop)

    return decorate


def for_dtypes(dtypes: Iterable[Any], name: str = "dtype") -> Decorator:
    return for_orders([numpy.dtype(each).type for each in dtypes], name)


def _for_codes(
    codes: str,
    name: str = "dtype",
    no_float16: bool = False,
    no_bool: bool = False,
    no_complex: bool = False,
) -> Decorator:
    left_out = "e" * no_float16 + "?" * no_bool + "FD" * no_complex
    return for_dtypes([code for code in codes if code not in left_out], name)


for_all_dtypes = functools.partial(_for_codes, "dfebhilqBHILQ?FD")
for_float_dtypes = functools.partial(_for_codes, "dfe")
for_complex_dtypes = functools.partial(_for_codes, "FD")
for_int_dtypes = functools.partial(_for_codes, "bhilqBHILQ?")
for_signed_dtypes = functools.partial(_for_codes, "bhilq")
for_unsigned_dtypes = functools.partial(_for_codes, "BHILQ")


def _comparing(
    check: Callable[[Any, Any], object],
    name: str = "xp",
    type_check: bool = True,
    accept_error: Any = False,
    **layout_checks: object,
) -> Decorator:
    accepted = Exception if accept_error is True else accept_error or ()

    def decorate(test: Test) -> Any:
        def compare(*arguments: Any, **keywords: Any) -> None:
            def run(module: str) -> Any:
                try:
                    result = test(*arguments, **keywords, **{name: importlib.import_module(module)})
                except accepted:
                    return None
                return result if isinstance(result, tuple | list) else [result]

            results, expected = run("cupy"), run("numpy")
            assert (results is None) == (expected is None), "only one of CuPy and NumPy raised"
            for ours, theirs in zip(results or (), expected or (), strict=True):
                assert isinstance(ours, ndarray), f"CuPy's result is a {type(ours)}"
                ours, theirs = ours.get(), numpy.asarray(theirs)
                assert ours.shape == theirs.shape, (ours.shape, theirs.shape)
                assert not type_check or ours.dtype == theirs.dtype, (ours.dtype, theirs.dtype)
                check(ours, theirs)

        return _supplying(name, test, compare)

    return decorate


def numpy_cupy_allclose(rtol: Any = 1e-7, atol: Any = 0, **keywords: Any) -> Decorator:
    def check(ours: Any, theirs: Any) -> None:
        relative, absolute = (
            each.get(ours.dtype.type, each.get("default")) if isinstance(each, dict) else each
            for each in (rtol, atol)
        )
        numpy.testing.assert_allclose(ours, theirs, relative or 0, absolute or 0)

    return _comparing(check, **keywords)


def numpy_cupy_array_almost_equal(decimal: int = 6, **keywords: Any) -> Decorator:
    check = functools.partial(numpy.testing.assert_array_almost_equal, decimal=decimal)
    return _comparing(check, **keywords)


def numpy_cupy_array_equal(**keywords: Any) -> Decorator:
    return _comparing(numpy.testing.assert_array_equal, **keywords)
