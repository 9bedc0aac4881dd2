import functools
from collections.abc import Callable
from typing import Any, TypeVar

_T = TypeVar("_T")
_memoized: list[Any] = []


def memoize(for_each_device: bool = False) -> Callable[[Callable[..., _T]], Callable[..., _T]]:
    """Keeps a function's results until `clear_memo`. There is only one device."""

    def decorate(function: Callable[..., _T]) -> Callable[..., _T]:
        _memoized.append(remembering := functools.cache(function))
        return remembering

    return decorate


def clear_memo() -> None:
    for function in _memoized:
        function.cache_clear()
