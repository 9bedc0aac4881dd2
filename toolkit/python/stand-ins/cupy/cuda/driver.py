"""Modules and launches, on the driver API of our toolkit."""

import functools
import itertools
import operator
import os
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_void_p
from typing import Any

from lanewise_with.device import library

from . import runtime
from .stream import Stream, handle_of

_library = library("cuda")
get_build_version = runtime.runtimeGetVersion


class CUDADriverError(RuntimeError):
    def __init__(self, status: int) -> None:
        self.status = status
        _library.cuGetErrorName(status, byref(name := c_char_p(b"unknown")))
        _library.cuGetErrorString(status, byref(text := c_char_p(b"unknown")))
        super().__init__(b": ".join([name.value or b"", text.value or b""]).decode())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.status,)


def call(name: str, *arguments: Any) -> None:
    runtime.setDevice(0)  # so that any thread has a context
    if status := getattr(_library, "cu" + name)(*arguments):
        raise CUDADriverError(status)


def _is_cuda_python() -> bool:
    return False


@functools.lru_cache(maxsize=1024)
def _three(what: str, *sizes: int) -> list[c_uint]:
    if not 1 <= len(sizes) <= 3 or not all(0 <= size < 2**32 for size in sizes):
        raise ValueError(f"the {what} must be one to three sizes, not {sizes}")
    return list(map(c_uint, [*sizes, 1, 1][:3]))


class Function:
    def __init__(self, module: "Module", name: str, symbol: str) -> None:
        self.name = name
        self._handle = c_void_p()
        call("ModuleGetFunction", byref(self._handle), module.handle, symbol.encode())
        self.ptr = self._handle.value
        self._sizes: list[int] = []
        offset, size = c_size_t(), c_size_t()
        for index in map(c_size_t, itertools.count()):
            if _library.cuFuncGetParamInfo(self._handle, index, byref(offset), byref(size)):
                break
            self._sizes.append(size.value)

    def launch(
        self,
        grid: Sequence[int],
        block: Sequence[int],
        arguments: list[bytes],
        shared_bytes: int,
        stream: Stream | None,
        is_cooperative: bool = False,
    ) -> None:
        # On a GPU, CuPy would read whatever lies after the arguments.
        if len(arguments) < len(self._sizes):
            raise TypeError(f"{self.name} takes {len(self._sizes)} arguments, not {len(arguments)}")
        for i, size in enumerate(self._sizes):
            if (given := len(arguments[i])) < size:
                raise TypeError(
                    f"argument {i + 1} of {self.name} has {given} bytes, but needs {size}"
                )
        shape = (
            *_three("grid", *map(operator.index, grid)),
            *_three("block", *map(operator.index, block)),
            c_uint(shared_bytes),
        )
        name = "LaunchCooperativeKernel" if is_cooperative else "LaunchKernel"
        addresses = (c_char_p * len(arguments))(*arguments)
        call(name, self._handle, *shape, handle_of(stream), addresses, None)

    def attribute(self, number: int) -> int:
        call("FuncGetAttribute", byref(value := c_int()), number, self._handle)
        return value.value

    def set_attribute(self, number: int, value: int) -> None:
        call("FuncSetAttribute", self._handle, number, int(value))


class Module:
    """It stays loaded, since launches of its kernels may be under way."""

    def __init__(self, image: bytes | None = None, path: str | None = None) -> None:
        self.handle = c_void_p()
        self.log = ""
        self.mapping: dict[str, str] = {}  # symbols, by name expression
        self._functions: dict[str, Function] = {}
        if path is None:
            call("ModuleLoadData", byref(self.handle), image)
        else:
            call("ModuleLoad", byref(self.handle), os.fsencode(path))

    def get_function(self, name: str) -> Function:
        if name not in self._functions:
            self._functions[name] = Function(self, name, self.mapping.get(name, name))
        return self._functions[name]

    def get_global(self, name: str) -> tuple[int, int]:
        """A variable's address and size."""
        address, size = c_size_t(), c_size_t()
        symbol = self.mapping.get(name, name).encode()
        call("ModuleGetGlobal", byref(address), byref(size), self.handle, symbol)
        return address.value, size.value
