"""The rarer dealings with other libraries. None but NumPy is imported unless the program has."""

import functools
import sys
from typing import Any

from ._core import Buffer, Device, _last_gpu

_LAST_DEFAULT_STREAM = 2


def _gpu_in_use() -> Device | None:
    """The current GPU of whichever library has started one."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if cupy is not None and Device.cuda_count() > 0:
        return Device.cuda(cupy.cuda.runtime.getDevice())
    if torch is not None and torch.cuda.is_initialized():
        return Device.cuda(torch.cuda.current_device())
    return _last_gpu()


def current_device() -> Device:
    return _gpu_in_use() or Device.cpu()


def current_gpu() -> Device:
    return _gpu_in_use() or Device.cuda()


def stream_lasts(handle: int, holder: Any, device: Device) -> bool:
    """Whether a stream exists for as long as `holder` does; one that is only wrapped may not."""
    if handle <= _LAST_DEFAULT_STREAM:
        return True
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if cupy is not None and type(holder) is cupy.cuda.Stream:
        return True
    if torch is None or not torch.cuda.is_initialized():
        return False
    stream = torch.cuda.current_stream(device.properties.index) if holder is None else holder
    # PyTorch never destroys its own streams, and numbers the others by their handles.
    return (
        isinstance(stream, torch.cuda.Stream) and stream.cuda_stream == handle != stream.stream_id
    )


@functools.lru_cache(maxsize=64)
def _dtype_of_ctype(ctype: Any) -> Any:
    """Unlike NumPy's own conversion, this takes pointers, and bit-fields as raw bytes."""
    import ctypes

    import numpy

    if issubclass(ctype, ctypes.Array):
        return numpy.dtype((_dtype_of_ctype(ctype._type_), ctype._length_))
    if issubclass(ctype, (ctypes._Pointer, ctypes._CFuncPtr, ctypes.c_char_p, ctypes.c_wchar_p)):  # type: ignore[attr-defined]
        return numpy.dtype(numpy.uintp)
    if not issubclass(ctype, (ctypes.Structure, ctypes.Union)):
        return numpy.dtype(ctype)
    fields = {}
    for base in reversed(ctype.__mro__):
        for name, kind, *bits in vars(base).get("_fields_", ()):
            dtype = f"V{ctypes.sizeof(kind)}" if bits else _dtype_of_ctype(kind)
            fields[f"{name} bits" if bits else name] = (dtype, getattr(ctype, name).offset)
    formats, offsets = ([field[i] for field in fields.values()] for i in (0, 1))
    layout: Any = {"names": list(fields), "formats": formats, "offsets": offsets}
    return numpy.dtype(layout | {"itemsize": ctypes.sizeof(ctype)})


def interface_dtype(interface: dict[str, Any]) -> Any:
    """The dtype that a `__cuda_array_interface__` describes."""
    from numpy.lib.format import descr_to_dtype

    description = interface.get("descr") or []
    has_fields = any(field[0] for field in description)
    return descr_to_dtype(description) if has_fields else interface["typestr"]


def from_bfloat16(values: Any, dtype: Any) -> Any:
    """The numbers that NumPy holds as bits, unless it is the bits that are asked for."""
    import numpy

    if values.dtype != numpy.uint16 or numpy.dtype(dtype) == numpy.uint16:
        return values
    return (values.astype(numpy.uint32) << 16).view(numpy.float32)


def simplify(value: Any) -> object:
    """An unusual argument as a number or a NumPy array, or else unchanged."""
    import ctypes

    import numpy

    if isinstance(value, numpy.generic):
        return value.item()
    if isinstance(value, (ctypes.c_void_p, ctypes.c_char_p, ctypes._Pointer)):
        return ctypes.cast(value, ctypes.c_void_p).value
    if isinstance(value, ctypes._SimpleCData) and isinstance(value.value, (int, float)):
        return value.value
    element = type(value)
    while issubclass(element, ctypes.Array):
        element = element._type_  # type: ignore[assignment]
    if issubclass(element, (ctypes.Structure, ctypes.Union)):
        return numpy.frombuffer(memoryview(value), _dtype_of_ctype(element))
    if type(value).__module__.startswith("cupy") and hasattr(value, "ptr"):
        return value.ptr  # a MemoryPointer, a texture or a surface
    try:
        return numpy.asarray(memoryview(value))
    except TypeError:
        pass
    if hasattr(value, "__array_interface__"):
        return numpy.asarray(value)
    return value.__index__() if hasattr(value, "__index__") else value


def to_host(values: Any, dtype: Any) -> object:
    """What `Device.upload` copies: a contiguous NumPy array, in Fortran's order if it was."""
    import numpy

    if isinstance(values, (bytes, bytearray)):
        return numpy.frombuffer(values, dtype or numpy.uint8)
    array = numpy.asarray(values, dtype)
    return array if array.flags.f_contiguous else numpy.asarray(array, order="C")


def to_memory_pointer(buffer: Buffer) -> Any:
    """A GPU's buffer as CuPy's `ndarray` takes it, if the program uses CuPy."""
    cupy = sys.modules.get("cupy")
    if cupy is None or buffer.device.kind == "cpu":
        return buffer
    return cupy.asarray(buffer.reinterpret("uint8")).data
