"""CuPy's RawKernel and RawModule, for any array library and for the CPU."""

import functools
import os
from collections.abc import Iterable
from typing import Any, Protocol

from . import _interop
from ._core import CodeInfo, CompileOptions, Device, Kernel, Launcher, Program
from ._errors import UsageError

# Code is compiled for each block shape. Attributes describe that of a common one.
_TYPICAL_BLOCK = 256


class _Log(Protocol):
    def write(self, text: str, /) -> object: ...


def _strings(values: Iterable[str] | None, what: str) -> tuple[str, ...]:
    strings = tuple(values or ())
    if isinstance(values, str) or not all(isinstance(value, str) for value in strings):
        raise UsageError(f"{what} must be a sequence of strings, not {values!r}")
    return tuple(filter(None, strings))


def _to_device(device: Device | str | None) -> Device | None:
    return Device(device) if isinstance(device, str) else device


class RawModule:
    """CUDA C++ with several kernels, compiled for each device when it is first used there.

    `backend`, `translate_cucomplex` and `jitify` are accepted for CuPy's sake and change nothing.
    `device` fixes the device, which is otherwise that of the arrays. Other keywords are fields of
    `CompileOptions`, such as `headers` or `check`.
    """

    def __init__(
        self,
        code: str | None = None,
        *,
        path: str | os.PathLike[str] | None = None,
        options: Iterable[str] = (),
        backend: str = "nvrtc",
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        name_expressions: Iterable[str] | None = None,
        jitify: bool | None = None,
        device: Device | str | None = None,
        **fields: Any,
    ) -> None:
        if (code is None) == (path is None):
            raise UsageError("give either `code` or `path`")
        if not isinstance(code, str | None):
            raise UsageError(f"the code must be a string, not {type(code).__name__}")
        if backend not in ("nvrtc", "nvcc"):
            raise UsageError(f"the backend must be 'nvrtc' or 'nvcc', not {backend!r}")
        if path is not None and os.fspath(path).endswith((".cubin", ".ptx", ".fatbin")):
            raise UsageError(f"cannot load {path}: Lanewise compiles CUDA C++ source only")
        CompileOptions(**fields)  # refuses an unknown keyword now, and not at the first launch
        self.code = code
        self.file_path = None if path is None else os.path.abspath(path)
        self.options = _strings(options, "options")
        self.backend = backend
        self.translate_cucomplex = translate_cucomplex
        self.enable_cooperative_groups = enable_cooperative_groups
        self.name_expressions = _strings(name_expressions, "name_expressions") or None
        self.jitify = jitify
        self.device = _to_device(device)
        self._fields = fields
        self._programs: dict[Device, Program] = {}
        self._last_device: Device | None = None
        # The variables that `get_global` gave out, each with the device that it had to guess.
        self._guessed: dict[str, Device] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_programs": {}, "_last_device": None, "_guessed": {}}

    def program(self, device: Device | str | None = None) -> Program:
        """The compiled program on a device."""
        device = _to_device(device) or self._default_device()
        if device not in self._programs:
            options = CompileOptions(
                flags=self.options, name_expressions=self.name_expressions or (), **self._fields
            )
            program = (
                device.compile(self.code or "", options)
                if self.file_path is None
                else device.compile_file(self.file_path, options)
            )
            self._programs.setdefault(device, program)  # another thread may have been faster
        return self._programs[device]

    def compile(self, log_stream: _Log | None = None) -> None:
        """Compiles now, and writes the compiler's warnings to `log_stream`."""
        notes = self.program().notes
        if log_stream is not None:
            log_stream.write(notes)

    def get_function(self, name: str) -> "RawKernel":
        """A kernel by its name in C++, which may have template arguments."""
        self.program().kernel(name)  # refuses an unknown name
        return RawKernel._of(self, name)

    def get_global(self, name: str, device: Device | str | None = None) -> Any:
        """A variable's memory: a `Buffer`, or on a GPU CuPy's `MemoryPointer` if CuPy is in use."""
        program = self.program(device)
        buffer = program.symbol(name)
        if device is None and self._last_device is None:
            self._guessed[name] = program.device
        else:
            self._guessed.pop(name, None)
        return _interop.to_memory_pointer(buffer)

    def _default_device(self) -> Device:
        needs_gpu = self._fields.get("compiler") == "nvrtc"
        guess = _interop.current_gpu if needs_gpu else _interop.current_device
        return self.device or self._last_device or guess()

    def _kernel_to_launch(self, name: str, device: Device) -> Kernel:
        for variable, guess in self._guessed.items():
            if guess != device:
                raise UsageError(
                    f"get_global({variable!r}) gave the variable on {guess.id}, but the arrays are "
                    f"on {device.id}; pass device={device.id!r} to it or to the module"
                )
        kernel = self.program(device).kernel(name)
        self._last_device = device
        return kernel


@functools.lru_cache(maxsize=256)
def _place_for_module(*identity: object) -> list[RawModule]:
    return []


def _shared_module(code: str, **keywords: Any) -> RawModule:
    """The last equal module, unless a file that it read has changed."""
    directory = os.stat(".")  # relative paths start there
    place = _place_for_module(code, directory.st_dev, directory.st_ino, *keywords.items())
    programs = list(place[0]._programs.values()) if place else []
    if not place or any(program.is_outdated() for program in programs):
        place[:] = [RawModule(code, **keywords)]
    return place[0]


class RawKernel(Launcher):
    """One kernel in CUDA C++, called as `kernel(grid, block, args, shared_mem=0, stream=None)`.

    It is compiled at the first call, for the device that holds the arrays. The keywords are those
    of `RawModule`.
    """

    def __init__(
        self,
        code: str,
        name: str,
        options: Iterable[str] = (),
        backend: str = "nvrtc",
        **keywords: Any,
    ) -> None:
        flags = _strings(options, "options")
        # As in CuPy, making the same kernel again costs little, and shares the variables.
        is_shared = isinstance(code, str) and all(
            isinstance(value, bool | str | Device | None) for value in keywords.values()
        )
        make = _shared_module if is_shared else RawModule
        self._start(make(code, options=flags, backend=backend, **keywords), name)

    @classmethod
    def _of(cls, module: RawModule, name: str) -> "RawKernel":
        kernel = cls.__new__(cls)
        kernel._start(module, name)
        return kernel

    def _start(self, module: RawModule, name: str) -> None:
        if not isinstance(name, str):
            raise UsageError(f"the kernel's name must be a string, not {type(name).__name__}")
        super().__init__(bool(module.enable_cooperative_groups), module.device)
        self.name = self.__name__ = name
        self.code, self.options, self.backend = module.code, module.options, module.backend
        self.file_path, self.name_expressions = module.file_path, module.name_expressions
        self.enable_cooperative_groups = module.enable_cooperative_groups
        self._module = module
        self._dynamic_shared_bytes: int | None = None
        self._carveout = -1

    def __reduce__(self) -> tuple[object, ...]:
        return self._of, (self._module, self.name), vars(self)

    def __repr__(self) -> str:
        return f"<RawKernel {self.name}>"

    # The launch path calls these two.
    def _default_device(self) -> Device:
        return self._module._default_device()

    def _load(self, device: Device) -> Kernel:
        kernel = self._module._kernel_to_launch(self.name, device)
        if self._carveout < 0:
            return kernel
        return kernel.with_(cache=["l1", "equal", "shared"][-(-self._carveout // 50)])

    @property
    def kernel(self) -> Kernel:
        """The `Kernel` on the device where the module last ran, for plans and tuning."""
        return self._module.program().kernel(self.name)

    def _code(self) -> CodeInfo:
        return self.kernel.compile(min(_TYPICAL_BLOCK, self.max_threads_per_block))

    def compile(self, log_stream: _Log | None = None) -> None:
        """Compiles now, and writes the compiler's warnings to `log_stream`."""
        self._module.compile(log_stream)
        self._code()

    @property
    def attributes(self) -> dict[str, int]:
        """The properties below, by name."""
        return {name: getattr(self, name) for name in _ATTRIBUTES}

    @property
    def max_threads_per_block(self) -> int:
        kernel = self.kernel
        limit = kernel.device.properties.max_threads_per_block
        return min(kernel.signature.max_threads_per_block or limit, limit)

    @property
    def shared_size_bytes(self) -> int:
        return self._code().static_shared_bytes

    @property
    def const_size_bytes(self) -> int:
        symbols = self._module.program().symbols()
        return sum(symbol.type.size for symbol in symbols if symbol.in_constant_memory)

    @property
    def local_size_bytes(self) -> int:
        return self._code().local_bytes

    @property
    def num_regs(self) -> int:
        return self._code().registers

    @property
    def binary_version(self) -> int:
        return self.kernel.device.properties.compute_capability

    ptx_version = binary_version
    cache_mode_ca = 0

    @property
    def max_dynamic_shared_size_bytes(self) -> int:
        """What was set, or else all that the device has room for. Launches need no such limit."""
        return (
            self._shared_room()
            if self._dynamic_shared_bytes is None
            else self._dynamic_shared_bytes
        )

    @max_dynamic_shared_size_bytes.setter
    def max_dynamic_shared_size_bytes(self, size: int) -> None:
        if not 0 <= size <= (room := self._shared_room()):
            raise UsageError(f"kernel '{self.name}' has room for {room} bytes, not {size}")
        self._dynamic_shared_bytes = size

    def _shared_room(self) -> int:
        return self.kernel.device.properties.max_shared_bytes - self.shared_size_bytes

    @property
    def preferred_shared_memory_carveout(self) -> int:
        """A percentage, which is rounded up to 0, 50 or 100; or -1 for no preference."""
        return self._carveout

    @preferred_shared_memory_carveout.setter
    def preferred_shared_memory_carveout(self, percentage: int) -> None:
        if not -1 <= percentage <= 100:
            raise UsageError(f"the carveout must be a percentage or -1, not {percentage}")
        self._carveout = int(percentage)
        self.unload()


_ATTRIBUTES = (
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
