"""Kernels in CUDA C++, on our NVRTC and driver API."""

import operator
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy

from .._util import memoize
from ..cuda import compiler, driver, memory, stream, texture
from .array import from_protocols, ndarray

_ATTRIBUTES = (  # in the order of CUfunction_attribute
    "max_threads_per_block",
    "shared_size_bytes",
    "const_size_bytes",
    "local_size_bytes",
    "num_regs",
    "ptx_version",
    "binary_version",
    "cache_mode_ca",
    "max_dynamic_shared_size_bytes",
    "preferred_shared_memory_carveout",
)


def to_bytes(value: Any) -> bytes:
    """As CuPy passes an argument: Python's numbers are 64 bits wide, whatever the kernel takes."""
    if isinstance(value, bytes):
        raise TypeError(f"Unsupported type {type(value)}")
    if isinstance(value, numpy.ndarray) and value.size != 1:
        raise TypeError(
            f"You are trying to pass a numpy.ndarray of shape {value.shape} as a kernel parameter."
            " Only one of size 1 is passed by value; for a pointer, pass a cupy.ndarray."
        )
    if isinstance(value, numpy.ndarray | numpy.generic):
        return value.tobytes()
    if isinstance(value, bool | float | complex):
        return numpy.asarray(value).tobytes()
    if isinstance(value, int):
        return value.to_bytes(8, "little", signed=value < 0)
    if isinstance(value := from_protocols(value), ndarray):
        value = value.data
    if value is None:
        return bytes(8)
    if isinstance(value, memory.MemoryPointer | texture.TextureObject | texture.SurfaceObject):
        return value.ptr.to_bytes(8, "little")
    raise TypeError(f"Unsupported type {type(value)}")


_load = memoize()(driver.Module)


class RawModule:
    def __init__(
        self,
        code: str | None = None,
        *,
        path: str | None = None,
        options: tuple[str, ...] = (),
        backend: str = "nvrtc",
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        name_expressions: Iterable[str] | None = None,
        jitify: bool | None = None,
    ) -> None:
        if (code is None) == (path is None):
            raise TypeError("Exactly one of `code` and `path` keyword arguments must be given.")
        if not isinstance(options, tuple):
            raise TypeError(f"`options` must be a tuple, not {type(options).__name__}")
        if backend not in ("nvrtc", "nvcc"):
            raise ValueError(f"the backend must be 'nvrtc' or 'nvcc', not {backend!r}")
        if name_expressions and (backend != "nvrtc" or code is None):
            raise ValueError("name expressions need source code and the backend 'nvrtc'")
        compiler.warn_of_jitify(jitify)
        self.code = code
        self.file_path = None if path is None else os.fspath(path)
        self.options = options
        self.backend = backend
        self.translate_cucomplex = translate_cucomplex
        self.enable_cooperative_groups = enable_cooperative_groups
        self.name_expressions = tuple(name_expressions) if name_expressions else None
        self.jitify = bool(jitify)

    @property
    def module(self) -> driver.Module:
        if (code := self.code) is None:
            return _load(path=self.file_path)
        if self.translate_cucomplex:
            code = re.sub(r'[<"]cuComplex\.h[">]', "<cupy/cuComplex_bridge.h>", code)
        try:
            return compiler.compile_module(code, self.options, self.name_expressions or ())
        except compiler.CompileException as error:
            raise compiler.JitifyException(str(error)) if self.jitify else error from None

    def compile(self, log_stream: Any = None) -> None:
        log = self.module.log
        if log_stream is not None:
            log_stream.write(log)

    def get_function(self, name: str) -> "RawKernel":
        self.module.get_function(name)  # refuses an unknown name
        kernel = RawKernel.__new__(RawKernel)
        kernel._module, kernel.name = self, name
        return kernel

    def get_global(self, name: str) -> memory.MemoryPointer:
        address, size = self.module.get_global(name)
        return memory.MemoryPointer(memory.UnownedMemory(address, size, self.module), 0)


class RawKernel:
    def __init__(
        self,
        code: str,
        name: str,
        options: tuple[str, ...] = (),
        backend: str = "nvrtc",
        **keywords: Any,
    ) -> None:
        self._module = RawModule(code, options=options, backend=backend, **keywords)
        self.name = name

    def __call__(
        self,
        grid: Sequence[int],
        block: Sequence[int],
        args: Sequence[Any],
        *,
        shared_mem: int = 0,
        stream: stream.Stream | None = None,
    ) -> None:
        for name, value in (("grid", grid), ("block", block), ("args", args)):
            if not isinstance(value, tuple | list if name == "args" else tuple):
                raise TypeError(f"`{name}` must be a tuple, not {type(value).__name__}")
        is_cooperative = self._module.enable_cooperative_groups
        self.kernel.launch(
            grid, block, list(map(to_bytes, args)), shared_mem, stream, is_cooperative
        )

    @property
    def kernel(self) -> driver.Function:
        return self._module.module.get_function(self.name)

    def compile(self, log_stream: Any = None) -> None:
        self._module.compile(log_stream)

    @property
    def attributes(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in _ATTRIBUTES}


def _attribute(number: int) -> property:
    return property(
        lambda self: self.kernel.attribute(number),
        lambda self, value: self.kernel.set_attribute(number, value),
    )


for _number, _name in enumerate(_ATTRIBUTES):
    setattr(RawKernel, _name, _attribute(_number))
for _name in ("code", "file_path", "options", "backend", "enable_cooperative_groups"):
    setattr(RawKernel, _name, property(operator.attrgetter(f"_module.{_name}")))
