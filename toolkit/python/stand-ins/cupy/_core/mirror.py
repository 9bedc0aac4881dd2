"""Offers the functions of a module of NumPy's or SciPy's for our arrays."""

import functools
import operator
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy

from .array import Holder, call, check_operands

# These take sequences from the host, as shapes, coordinates or whole files.
_FROM_HOST = """arange atleast_1d atleast_2d atleast_3d broadcast_shapes can_cast eye fromfunction
    frombuffer fromiter full full_like identity indices iscomplexobj isrealobj isscalar ix_ linspace
    logspace min_scalar_type ndim ones ones_like pad result_type save savez savez_compressed shape
    size tri zeros zeros_like""".split()  # noqa: SIM905
# These take a sequence of arrays first.
_OF_SEQUENCES = """column_stack concat concatenate dstack histogramdd hstack lexsort
    ravel_multi_index select stack vstack""".split()  # noqa: SIM905
# NumPy gives Python's numbers for these, and CuPy gives arrays.
_GIVING_NUMBERS = ("allclose", "array_equal", "array_equiv", "count_nonzero")


class Ufunc:
    def __init__(self, ufunc: numpy.ufunc) -> None:
        self._ufunc = ufunc
        self.name = self.__name__ = ufunc.__name__

    def __call__(self, *operands: Any, **keywords: Any) -> Any:
        check_operands(operands)
        return call(self._ufunc, operands, keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(self._ufunc, name)
        return for_our_arrays(member) if callable(member) else member

    def __repr__(self) -> str:
        return repr(self._ufunc)


def for_our_arrays(function: Callable[..., Any], name: str = "") -> Callable[..., Any]:
    """`name` is that of a function of NumPy's, which has no sequences where it wants an array."""

    def giving_array(*arguments: Any, **keywords: Any) -> Any:
        return numpy.asarray(function(*arguments, **keywords))

    chosen = giving_array if name in _GIVING_NUMBERS else function
    is_from_host = name in _FROM_HOST
    wants_array = bool(name) and not is_from_host and name not in _OF_SEQUENCES

    @functools.wraps(function)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        if wants_array:
            check_operands(arguments[:1])
        return call(chosen, arguments, keywords, is_from_host)

    return wrapper


class Wrapped(Holder):
    """Any other object whose members take and give arrays."""

    def __init__(self, host: Any) -> None:
        self._host = host

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = call(getattr, (self, name), {})
        return for_our_arrays(member) if callable(member) else member

    def __getitem__(self, index: Any) -> Any:
        return call(operator.getitem, (self, index), {})


def mirror(
    namespace: dict[str, Any], original: ModuleType, lacking: str = ""
) -> Callable[[str], Any]:
    """The `__getattr__` for a module of ours, whose globals are `namespace`."""
    refused = set(lacking.split())
    is_numpy = original.__name__.startswith("numpy")

    def find(name: str) -> Any:
        member: Any = None if name.startswith("_") else getattr(original, name, None)
        if name != "newaxis" and (
            member is None or name in refused or isinstance(member, ModuleType)
        ):
            raise AttributeError(
                f"module {namespace['__name__']!r} has no attribute {name!r}"
                " (this is Lanewise's stand-in for CuPy)"
            )
        if isinstance(member, numpy.ufunc):
            member = Ufunc(member)
        elif name in ("mgrid", "ogrid", "r_", "c_"):
            member = Wrapped(member)
        elif callable(member) and not isinstance(member, type):
            member = for_our_arrays(member, name if is_numpy else "")
        namespace[name] = member
        return member

    return find
