import functools
from collections.abc import Callable
from typing import Any

_memoized: list[Any] = []


def memoize(for_each_device: bool = False) -> Callable[[Callable[..., Any]], Any]:
    """Keeps a function's results until `clear_memo`. There is only one device."""

    def decorate(function: Callable[..., Any]) -> Any:
        _memoized.append(remembering := functools.cache(function))
        return remembering

    return decorate


def clear_memo() -> None:
    for function in _memoized:
        function.cache_clear()
