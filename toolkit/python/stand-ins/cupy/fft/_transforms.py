"""Transforms with callbacks.

A callback sees offsets in memory, and values that are not yet normalised. So the arrays are laid
out, and the axes divided into passes, as they are when CuPy calls cuFFT.
"""

import functools
import inspect
import math
import re
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy

from .._core.array import HostArray, ndarray, upload
from .._core.mirror import mirror
from ..cuda import runtime
from ._callbacks import current

_FOURIER = re.compile(r"(i?)([rh]?)fft([2n]?)")
# CuPy makes these of other transforms, whose callbacks would see its intermediate values.
_DERIVED = re.compile(r"i?(d[cs]tn?|fht)")
_OPPOSITE = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


def mirror_with_callbacks(namespace: dict[str, Any], original: ModuleType) -> Callable[[str], Any]:
    find_plain = mirror(namespace, original)

    def find(name: str) -> Any:
        plain = find_plain(name)
        if not (_FOURIER.fullmatch(name) or _DERIVED.fullmatch(name)):
            return plain

        @functools.wraps(plain)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            if not current():
                return plain(*arguments, **keywords)
            given = inspect.signature(plain).bind(*arguments, **keywords)
            given.apply_defaults()
            for extra in ("out", "plan"):
                if given.arguments.get(extra) is not None:
                    raise NotImplementedError(f"`{extra}` is not supported with cuFFT callbacks")
            return _by_name(name, *list(given.arguments.values())[:4])

        namespace[name] = wrapper
        return wrapper

    return find


def _by_name(name: str, a: Any, sizes: Any, axes: Any, norm: Any) -> ndarray:
    if not (parts := _FOURIER.fullmatch(name)):
        raise NotImplementedError(f"{name} is not supported with cuFFT callbacks")
    if not isinstance(a, ndarray):
        raise TypeError(f"{name} takes a cupy.ndarray, not {type(a)}")
    if (norm := norm or "backward") not in _OPPOSITE:
        raise ValueError(f"norm must be 'backward', 'ortho' or 'forward', not {norm!r}")
    inverse, kind, rank = parts.groups()
    runtime.deviceSynchronize()
    x = a._host
    if not rank or numpy.isscalar(sizes):
        sizes = [sizes]
    if axes is None:
        axes = range(-(x.ndim if sizes is None else len(sizes)), 0)
    axes = numpy.atleast_1d(axes).tolist()
    if not all(-x.ndim <= axis < x.ndim for axis in axes):
        raise numpy.exceptions.AxisError(f"the axes {axes} do not fit {x.ndim} dimensions")
    axes = [axis % x.ndim for axis in axes]
    if sizes is None:
        sizes = [None] * len(axes)
    if len(sizes) != len(axes):
        raise ValueError(f"there are {len(sizes)} sizes for {len(axes)} axes")
    if kind != "h":
        return upload(_transform(f"{inverse}{kind}fftn", x, sizes, axes, norm))
    if inverse:
        return upload(_transform("rfftn", x, sizes, axes, _OPPOSITE[norm]).conj())
    return upload(_transform("irfftn", x.conj(), sizes, axes, _OPPOSITE[norm]))


def _transform(
    name: str, x: HostArray, sizes: Sequence[int | None], axes: list[int], norm: str
) -> HostArray:
    """`name` is fftn, ifftn, rfftn or irfftn."""
    is_complex = "r" not in name
    if is_complex and not axes:
        return x
    real, complex_ = "fF" if x.dtype.char in "efF" else "dD"
    x = x.astype(real if name == "rfftn" else complex_, copy=False)
    lengths, shape = list(x.shape), list(x.shape)  # of the signal, and of the input
    last = axes[-1]
    if name == "irfftn":
        lengths[last] = 2 * (shape[last] - 1)
    for size, axis in zip(sizes, axes, strict=True):
        if size is not None:
            lengths[axis] = shape[axis] = size
        if lengths[axis] < 1:
            raise ValueError(f"Invalid number of FFT data points ({lengths[axis]})")
    if name == "irfftn":
        shape[last] = lengths[last] // 2 + 1
    is_fortran = x.flags.f_contiguous
    x = x[tuple(map(slice, shape))]
    x = numpy.pad(x, [(0, want - have) for want, have in zip(shape, x.shape, strict=True)])

    # One plan covers two or three adjacent axes at either end of the array.
    ordered = sorted(axes) if is_complex else [*sorted(axes[:-1]), last]
    ends = list(range(x.ndim))[: len(axes)], list(range(x.ndim))[-len(axes) :]
    if len(axes) in (2, 3) and ordered in ends and (is_complex or not is_fortran):
        signal = [lengths[axis] for axis in ordered]
        if is_fortran:
            return _run_pass(name, x.T, signal, [~axis for axis in ordered], norm).T
        return _run_pass(name, x, signal, ordered, norm)

    passes = [(name.replace("r", ""), axis) for axis in axes[:-1]]
    passes.insert(0 if name == "rfftn" else len(passes), (name, last))
    for each, axis in passes:
        x = _run_pass(each, x.swapaxes(axis, -1), [lengths[axis]], [-1], norm).swapaxes(axis, -1)
    return x


def _run_pass(name: str, x: HostArray, signal: list[int], axes: list[int], norm: str) -> HostArray:
    """What one plan of cuFFT does to `x` in C order, and then CuPy's normalisation."""
    load, store = current().get("load"), current().get("store")
    if load:
        load.run(upload(numpy.ascontiguousarray(x)), loaded := ndarray(x.shape, x.dtype))
        x = loaded.get()
    unscaled = "forward" if name.startswith("i") else "backward"
    with numpy.errstate(all="ignore"):
        y: HostArray = getattr(numpy.fft, name)(x, signal, axes, unscaled if store else norm)
        # NumPy 1 gives double precision for any input.
        y = y.astype(x.dtype.char.lower() if name == "irfftn" else x.dtype.char.upper(), "C")
        if store:
            store.run(stored := ndarray(y.shape, y.dtype), upload(y))
            y = stored.get()
            if norm != unscaled:
                y /= math.prod(signal) ** (0.5 if norm == "ortho" else 1)
    return y
