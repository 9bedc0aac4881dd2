"""The rarer dealings with other libraries. None but NumPy is imported unless the program has."""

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
    if isinstance(value, (ctypes.Structure, ctypes.Union)):
        return numpy.frombuffer(memoryview(value), f"V{ctypes.sizeof(value)}")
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
