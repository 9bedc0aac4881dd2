"""Test suites switch CuPy's back ends on and off. Here the choice is kept, and changes nothing."""

from collections.abc import Iterable

ACCELERATOR_CUB = "cub"

_for_reductions: list[str] = []
_for_routines: list[str] = []
get_reduction_accelerators = _for_reductions.copy
get_routine_accelerators = _for_routines.copy


def set_reduction_accelerators(accelerators: Iterable[str]) -> None:
    _for_reductions[:] = accelerators


def set_routine_accelerators(accelerators: Iterable[str]) -> None:
    _for_routines[:] = accelerators
