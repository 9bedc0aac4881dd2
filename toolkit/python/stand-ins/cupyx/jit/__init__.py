"""Kernels written in Python, which are translated into CUDA C++."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy
from cupy._core import operands
from cupy._core.array import ndarray
from cupy.cuda import driver

from . import _builtins
from ._translate import Function, Program
from ._values import Array, Type, type_of_number


class _Kernel(Function):
    def __init__(self, function: Callable[..., Any], mode: str, device: bool) -> None:
        super().__init__(function, mode)
        functools.update_wrapper(self, function)
        self._is_device_function = device
        self._functions: dict[tuple[Type, ...], driver.Function] = {}
        self.cached_codes: dict[tuple[Type, ...], str] = {}

    def __call__(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int = 0, stream: Any = None
    ) -> None:
        if self._is_device_function:
            raise TypeError("a device function cannot be launched")
        described = [self._describe(operands.accept(value)) for value in args]
        types = tuple(kind for kind, _ in described)
        if types not in self._functions:
            program = Program()
            name, _ = program.add(self, types, is_kernel=True)
            self.cached_codes[types], module = operands.build("".join(program.parts), {}, ())
            self._functions[types] = module.get_function(name)
        grid, block = (each if isinstance(each, tuple) else (each,) for each in (grid, block))
        packed = [data for _, data in described]
        self._functions[types].launch(grid, block, packed, shared_mem, stream)

    def __getitem__(self, launch: tuple[Any, Any]) -> Callable[..., None]:
        return lambda *arguments, **keywords: self(*launch, arguments, **keywords)

    def _describe(self, value: Any) -> tuple[Type, bytes]:
        if not isinstance(value, ndarray):
            dtype = type_of_number(value, self.mode)
            return dtype, numpy.asarray(value, dtype).tobytes()
        host = value._host
        parameter = operands.Parameter("", host.dtype.name, is_raw=True, is_output=True)
        operand = operands.to_operand(parameter, host.dtype, host)
        return Array(operand.c_type, host.dtype, host.ndim), operand.data


def rawkernel(*, mode: str = "cuda", device: bool = False) -> Callable[[Any], _Kernel]:
    if mode not in ("cuda", "numpy"):
        raise ValueError(f"the mode must be 'cuda' or 'numpy', not {mode!r}")
    return lambda function: _Kernel(function, mode, device)


def __getattr__(name: str) -> Any:
    if name not in _builtins.NAMES:
        raise AttributeError(f"Lanewise's stand-in for cupyx.jit has no attribute {name!r}")
    return _builtins.NAMES[name]
