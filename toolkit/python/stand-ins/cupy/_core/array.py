"""`cupy.ndarray`: a NumPy array over Lanewise's managed memory, which NumPy is not given."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy

from ..cuda import device, memory, runtime

HostArray = numpy.ndarray[Any, Any]


class _Window:
    """The base of every NumPy array over a block of memory, which it keeps alive."""

    def __init__(self, pointer: memory.MemoryPointer, size: int) -> None:
        self.memory = pointer.mem
        self.__array_interface__ = {
            "version": 3,
            "shape": (size,),
            "typestr": "|u1",
            "data": (pointer.ptr or 1, False),  # NumPy would allocate for a null pointer
        }


def _memory_of(values: HostArray) -> memory.BaseMemory | None:
    base: Any = values
    while base is not None and not isinstance(base, _Window):
        base = getattr(base, "base", None)
    return None if base is None else base.memory


def check_dtype(dtype: Any) -> numpy.dtype[Any]:
    checked: numpy.dtype[Any] = numpy.dtype(dtype)
    is_number = checked.char in "?bhilqnBHILQNefdFD"
    if not (is_number or checked.kind == "V") or checked.hasobject:
        raise ValueError(f"Unsupported dtype {checked}")
    return checked.newbyteorder("=") if is_number else checked


class ndarray:
    __array_priority__ = 100
    __hash__ = None  # type: ignore[assignment]
    _host: HostArray
    base: ndarray | None = None

    def __init__(
        self,
        shape: Any,
        dtype: Any = float,
        memptr: memory.MemoryPointer | None = None,
        strides: Any = None,
        order: Any = "C",
    ) -> None:
        sizes = tuple(map(operator.index, shape if numpy.iterable(shape) else [shape]))
        if sizes and min(sizes) < 0:
            raise ValueError("Negative dimensions are not allowed")
        element = check_dtype(dtype)
        size = math.prod(sizes) * element.itemsize
        before = 0
        if strides is not None and size:
            reaches = [(count - 1) * step for count, step in zip(sizes, strides, strict=True)]
            before = -sum(reach for reach in reaches if reach < 0)
            size = sum(map(abs, reaches)) + element.itemsize
        start = memory.alloc(size) if memptr is None else memptr - before
        if memptr is not None and start.ptr + size > start.mem.ptr + (start.mem.size or math.inf):
            raise ValueError(f"an array of {size} bytes does not fit in the memory given")
        buffer = numpy.asarray(_Window(start, size))
        self._host = numpy.ndarray(sizes, element, buffer, before, strides, order)
        self._address = (start.ptr + before).to_bytes(8, "little")

    @functools.cached_property
    def _address(self) -> bytes:
        """Of the first element, as a kernel takes it."""
        return self._host.ctypes.data.to_bytes(8, "little")

    @property
    def data(self) -> memory.MemoryPointer:
        block = _memory_of(self._host)
        assert block is not None
        return memory.MemoryPointer(block, self._host.ctypes.data - block.ptr if block.ptr else 0)

    @property
    def device(self) -> device.Device:
        return device.Device(0)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        runtime.deviceSynchronize()
        return self._host.__array_interface__ | {"data": (self.data.ptr, False), "stream": None}

    def get(
        self, stream: object = None, order: Any = "C", out: Any = None, blocking: bool = True
    ) -> Any:
        runtime.deviceSynchronize()
        if out is None:
            return self._host.copy(order)
        self._check_twin(out, "out")
        out[...] = self._host
        return out

    def set(self, arr: Any, stream: object = None) -> None:
        self._check_twin(arr, "arr")
        runtime.deviceSynchronize()
        self._host[...] = arr

    def _check_twin(self, other: Any, name: str) -> None:
        if not isinstance(other, numpy.ndarray):
            raise TypeError(f"`{name}` must be a numpy.ndarray, not {type(other)}")
        if other.dtype != self._host.dtype:
            raise TypeError(f"`{name}` has the dtype {other.dtype}, not {self._host.dtype}")
        if other.shape != self._host.shape:
            raise ValueError(f"`{name}` has the shape {other.shape}, not {self._host.shape}")

    def __array__(self, dtype: object = None, copy: object = None) -> Any:
        raise TypeError(
            "Implicit conversion to a NumPy array is not allowed. Call .get() to make one."
        )

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        check_operands(inputs)
        return call(getattr(ufunc, method), inputs, keywords)

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        found: Any = __import__("cupy")
        for name in [*function.__module__.split(".")[1:], function.__name__]:
            found = getattr(found, name, None)
        return NotImplemented if found is None else found(*arguments, **keywords)

    def __getitem__(self, index: Any) -> Any:
        return call(_select, (self, index), {}, takes_host_arrays=True)

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(value, numpy.ndarray | list | tuple) and numpy.ndim(value) > 0:
            parts = index if isinstance(index, tuple) else (index,)
            if not any(isinstance(part, ndarray | numpy.ndarray | list) for part in parts):
                raise ValueError("non-scalar numpy.ndarray cannot be used for fill")
        call(operator.setitem, (self, index, value), {}, takes_host_arrays=True)

    def __len__(self) -> int:
        return len(self._host)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return upload, (self.get(order="A"),)

    def __copy__(self) -> Any:
        return call(numpy.copy, (self,), {})

    def copy(self, order: Any = "C") -> Any:
        return call(numpy.copy, (self, order), {})

    def reduced_view(self) -> Any:
        return call(numpy.ravel, (self,), {}) if self._host.flags.c_contiguous else self


def _select(values: HostArray, index: Any) -> Any:
    """One element is a view too."""
    parts = index if isinstance(index, tuple) else (index,)
    is_field = any(isinstance(part, str) for part in parts)
    return values[index if is_field or any(part is ... for part in parts) else (*parts, ...)]


def over(values: HostArray) -> ndarray:
    """An array for values that are in our memory already."""
    array = ndarray.__new__(ndarray)
    array._host = values
    return array


def upload(values: HostArray) -> ndarray:
    """A copy whose axes lie in memory in the same order."""
    if values.flags.c_contiguous or values.flags.f_contiguous:
        array = ndarray(values.shape, values.dtype, order="C" if values.flags.c_contiguous else "F")
    else:
        array = ndarray(values.shape, values.dtype, strides=numpy.empty_like(values).strides)
    array._host[...] = values
    return array


def from_protocols(value: Any) -> Any:
    """An array that shares the memory of another library's, or else the value itself."""
    if isinstance(value, ndarray | type):
        return value
    if hasattr(value, "__cupy_get_ndarray__"):
        return value.__cupy_get_ndarray__()
    if (layout := getattr(value, "__cuda_array_interface__", None)) is None:
        return value
    pointer = memory.MemoryPointer(memory.UnownedMemory(layout["data"][0], 0, value), 0)
    return ndarray(layout["shape"], layout["typestr"], pointer, layout.get("strides"))


def check_operands(operands: Any) -> None:
    """CuPy's arithmetic takes its own arrays and numbers, and no sequences."""
    for operand in operands:
        if isinstance(operand, numpy.ndarray | list | tuple | range):
            raise TypeError(f"Unsupported type {type(operand)}")


class Holder:
    """Holds an object of NumPy's or SciPy's that is not an array."""

    _host: Any
    # For the results of calls: by the package of their class, what holds them.
    makers: dict[str, Callable[[Any], Holder]] = {}  # noqa: RUF012


class _Call:
    """Translates the arguments and the results of one call of NumPy."""

    def __init__(self, takes_host_arrays: bool) -> None:
        self.takes_host_arrays = takes_host_arrays
        self.given: list[ndarray] = []

    def to_host(self, value: Any) -> Any:
        if value is None or isinstance(value, int | float | str | numpy.generic):
            return value
        if type(value) in (tuple, list):
            return type(value)(map(self.to_host, value))
        if isinstance(value, numpy.ndarray):
            if not self.takes_host_arrays:
                raise TypeError(f"Unsupported type {type(value)}")
            return value
        if isinstance(value, Holder):
            return value._host
        if isinstance(value := from_protocols(value), ndarray):
            self.given.append(value)
            return value._host
        return value

    def to_device(self, value: Any) -> Any:
        if isinstance(value, tuple | list):
            return getattr(value, "_make", type(value))(map(self.to_device, value))
        if isinstance(value, numpy.generic):
            value = numpy.asarray(value)
        if not isinstance(value, numpy.ndarray):
            maker = Holder.makers.get(type(value).__module__.rpartition(".")[0])
            return maker(value) if maker else value
        for array in self.given:
            if array._host is value:
                return array
        if (block := _memory_of(value)) is None:
            return upload(value)
        view = over(value)
        for array in self.given:
            if _memory_of(array._host) is block:
                view.base = array if array.base is None else array.base
        return view


def call(
    function: Callable[..., Any],
    arguments: Any,
    keywords: dict[str, Any],
    takes_host_arrays: bool = False,
) -> Any:
    """Waits for kernels, and calls a function of NumPy's or SciPy's with our arrays."""
    translator = _Call(takes_host_arrays)
    arguments = [translator.to_host(value) for value in arguments]
    keywords = {name: translator.to_host(value) for name, value in keywords.items()}
    runtime.deviceSynchronize()
    with numpy.errstate(all="ignore"):  # as on a GPU
        return translator.to_device(function(*arguments, **keywords))


def _method(name: str) -> Callable[..., Any]:
    function = getattr(numpy.ndarray, name)
    return lambda *arguments, **keywords: call(function, arguments, keywords)


def _operator(name: str) -> Callable[..., Any]:
    function = getattr(numpy.ndarray, name)

    def operate(self: ndarray, other: Any) -> Any:
        check_operands([other])
        if not isinstance(
            other := from_protocols(other), ndarray | complex | float | int | numpy.generic
        ):
            return NotImplemented
        return call(function, (self, other), {})

    return operate


def _conversion(name: str) -> Callable[..., Any]:
    def convert(self: ndarray, *arguments: Any, **keywords: Any) -> Any:
        runtime.deviceSynchronize()
        is_number = name in ("__int__", "__float__", "__complex__") and self._host.size == 1
        return getattr(self._host.reshape(()) if is_number else self._host, name)(
            *arguments, **keywords
        )

    return convert


def _layout(name: str) -> property:
    return property(
        lambda self: getattr(self._host, name), lambda self, value: setattr(self._host, name, value)
    )


def _view(name: str) -> property:
    return property(
        lambda self: call(operator.attrgetter(name), (self,), {}),
        lambda self, value: call(setattr, (self, name, value), {}),
    )


_ARITHMETIC = "add sub mul truediv floordiv mod pow matmul lshift rshift and or xor"
_MEMBERS: dict[Callable[[str], Any], str] = {
    _method: """all any argmax argmin argpartition argsort astype choose clip compress conj
        conjugate cumprod cumsum diagonal dot fill flatten max mean min nonzero partition prod put
        ravel repeat reshape round searchsorted sort squeeze std sum swapaxes take trace transpose
        var view __neg__ __pos__ __abs__ __invert__""",
    _operator: "__lt__ __le__ __eq__ __ne__ __gt__ __ge__ __divmod__ __rdivmod__ "
    + " ".join(f"__{side}{name}__" for side in ("", "r", "i") for name in _ARITHMETIC.split()),
    _conversion: """item tolist tobytes tofile __bool__ __int__ __float__ __complex__ __index__
        __repr__ __str__ __format__ __dlpack__ __dlpack_device__""",
    _layout: "shape strides dtype ndim size itemsize nbytes flags",
    _view: "T mT real imag",
}
for _make, _names in _MEMBERS.items():
    for _name in _names.split():
        setattr(ndarray, _name, _make(_name))
ndarray.__module__ = "cupy"
