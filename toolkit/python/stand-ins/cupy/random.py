"""NumPy's generators with CuPy's `dtype` keyword. The numbers are not those of cuRAND."""

import functools
from typing import Any

import numpy

from ._core.array import call, ndarray
from ._core.mirror import Wrapped

_BELOW_ONE = ("rand", "random", "random_sample", "ranf", "sample")


class RandomState:
    def __init__(self, seed: Any = None, method: object = None) -> None:
        self.seed(seed)

    def seed(self, seed: Any = None) -> None:
        bits = numpy.random.MT19937(None if seed is None else int(seed))
        self._state = numpy.random.RandomState(bits)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        if size is None:
            raise NotImplementedError("CuPy's choice() needs a size")
        return call(self._state.choice, (a, size, replace, p), {}, takes_host_arrays=True)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(numpy.random, name):
            raise AttributeError(f"cupy.random has no attribute {name!r}")
        return functools.partial(self._draw, name)

    def _draw(self, name: str, /, *arguments: Any, dtype: Any = None, **keywords: Any) -> Any:
        if name == "randint":
            keywords["dtype"] = dtype or int
        elif name == "random_integers":
            low, high, size = _integers_from_one(*arguments, **keywords)
            return self._draw("randint", low, high + 1, size)
        elif name == "shuffle" and not isinstance(arguments[0], ndarray):
            raise TypeError("shuffle() takes a cupy.ndarray")
        method = getattr(self._state, "random_sample" if name in _BELOW_ONE[1:] else name)

        def draw(*arguments: Any, **keywords: Any) -> Any:
            values = method(*arguments, **keywords)
            if values is None:
                return None
            values = numpy.asarray(values, dtype)
            if name in _BELOW_ONE:  # rounding to float32 may give 1
                return numpy.minimum(values, numpy.nextafter(1, 0, dtype=values.dtype))
            return values

        return call(draw, arguments, keywords, takes_host_arrays=True)


def _integers_from_one(low: int, high: int | None = None, size: Any = None) -> tuple[int, int, Any]:
    return (1, low, size) if high is None else (low, high, size)


class Generator(Wrapped):
    def __init__(self, bit_generator: numpy.random.BitGenerator) -> None:
        super().__init__(numpy.random.Generator(bit_generator))


XORWOW = MRG32k3a = Philox4x3210 = numpy.random.Philox


def default_rng(seed: Any = None) -> Generator:
    if isinstance(seed, Generator):
        return seed
    return Generator(seed if isinstance(seed, numpy.random.BitGenerator) else XORWOW(seed))


_state = RandomState()


def get_random_state() -> RandomState:
    return _state


def set_random_state(rs: RandomState) -> None:
    global _state
    _state = rs


def __getattr__(name: str) -> Any:
    getattr(_state, name)  # refuses an unknown name
    return lambda *arguments, **keywords: getattr(_state, name)(*arguments, **keywords)
