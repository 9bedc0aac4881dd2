"""The runtime API of our toolkit."""

import ctypes
from ctypes import byref, c_int, c_size_t, c_void_p
from typing import Any

from lanewise_with.device import library

_library = library("cudart")
_library.cudaGetErrorName.restype = _library.cudaGetErrorString.restype = ctypes.c_char_p

is_hip = False
(
    memcpyHostToHost,
    memcpyHostToDevice,
    memcpyDeviceToHost,
    memcpyDeviceToDevice,
    memcpyDefault,
) = range(5)
cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat = range(3)
cudaResourceTypeArray, cudaResourceTypeLinear, cudaResourceTypePitch2D = 0, 2, 3
cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder = range(4)
cudaFilterModePoint, cudaFilterModeLinear = range(2)
cudaReadModeElementType, cudaReadModeNormalizedFloat = range(2)
cudaArrayDefault, cudaArraySurfaceLoadStore = 0, 2
CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_R_8I, CUDA_C_32F, CUDA_C_64F = range(6)
CUDA_R_32I, CUDA_R_16BF = 10, 14

# Numbers in cudaDeviceAttr, by the names of `Device.attributes` and of cudaDeviceProp.
ATTRIBUTES = {
    "MaxThreadsPerBlock": (1, "maxThreadsPerBlock"),
    **{f"MaxBlockDim{axis}": (2 + i, "maxThreadsDim") for i, axis in enumerate("XYZ")},
    **{f"MaxGridDim{axis}": (5 + i, "maxGridSize") for i, axis in enumerate("XYZ")},
    "MaxSharedMemoryPerBlock": (8, "sharedMemPerBlock"),
    "TotalConstantMemory": (9, "totalConstMem"),
    "WarpSize": (10, "warpSize"),
    "MaxRegistersPerBlock": (12, "regsPerBlock"),
    "ClockRate": (13, "clockRate"),
    "TextureAlignment": (14, "textureAlignment"),
    "MultiProcessorCount": (16, "multiProcessorCount"),
    "L2CacheSize": (38, "l2CacheSize"),
    "MaxThreadsPerMultiProcessor": (39, "maxThreadsPerMultiProcessor"),
    "TexturePitchAlignment": (51, "texturePitchAlignment"),
    "ComputeCapabilityMajor": (75, "major"),
    "ComputeCapabilityMinor": (76, "minor"),
    "MaxSharedMemoryPerMultiprocessor": (81, "sharedMemPerMultiprocessor"),
    "MaxRegistersPerMultiprocessor": (82, "regsPerMultiprocessor"),
    "ManagedMemory": (83, "managedMemory"),
    "CooperativeLaunch": (95, "cooperativeLaunch"),
    "MaxSharedMemoryPerBlockOptin": (97, "sharedMemPerBlockOptin"),
}


class CUDARuntimeError(RuntimeError):
    def __init__(self, status: int) -> None:
        self.status = status
        name, text = _library.cudaGetErrorName(status), _library.cudaGetErrorString(status)
        super().__init__(f"{name.decode()}: {text.decode()}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.status,)


def call(name: str, *arguments: Any, allowed: int = 0) -> int:
    """Calls the function "cuda" + `name`. A Python integer is passed as a C int."""
    status: int = getattr(_library, "cuda" + name)(*arguments)
    if status:
        _library.cudaGetLastError()
        if status != allowed:
            raise CUDARuntimeError(status)
    return status


def ask(kind: Any, name: str, *arguments: Any) -> Any:
    """Calls a function whose first parameter receives its answer."""
    call(name, byref(answer := kind()), *arguments)
    return answer.value or 0


def releaser(name: str) -> Any:
    """For `__del__`, which may run after this module's globals have gone, and cannot raise."""
    function = _library["cuda" + name]
    function.argtypes = [c_void_p]
    return function


def deviceSynchronize() -> None:
    call("DeviceSynchronize")


def getDevice() -> int:
    return int(ask(c_int, "GetDevice"))


def setDevice(device: int) -> None:
    call("SetDevice", -1 if device else 0)  # only the first is offered


def getDeviceCount() -> int:
    return min(1, int(ask(c_int, "GetDeviceCount")))


def runtimeGetVersion() -> int:
    return int(ask(c_int, "RuntimeGetVersion"))


def driverGetVersion() -> int:
    return int(ask(c_int, "DriverGetVersion"))


def deviceGetAttribute(attrib: int, device: int) -> int:
    return int(ask(c_int, "DeviceGetAttribute", attrib, device))


def deviceCanAccessPeer(device: int, peerDevice: int) -> int:
    return int(ask(c_int, "DeviceCanAccessPeer", device, peerDevice))


def getDeviceProperties(device: int) -> dict[str, Any]:
    found: dict[str, list[int]] = {}
    for number, field in ATTRIBUTES.values():
        found.setdefault(field, []).append(deviceGetAttribute(number, device))
    name = ctypes.create_string_buffer(256)
    library("cuda").cuDeviceGetName(name, len(name), device)
    properties = {key: each[0] if len(each) == 1 else tuple(each) for key, each in found.items()}
    return {"name": name.value, "totalGlobalMem": memGetInfo()[1], **properties}


def memGetInfo() -> tuple[int, int]:
    return ask(c_size_t, "MemGetInfo", byref(total := c_size_t())), total.value


def memcpy(dst: int, src: int, size: int, kind: int) -> None:
    call("Memcpy", c_void_p(dst), c_void_p(src), c_size_t(size), kind)


def memcpyAsync(dst: int, src: int, size: int, kind: int, stream: int) -> None:
    call("MemcpyAsync", c_void_p(dst), c_void_p(src), c_size_t(size), kind, c_void_p(stream))


def memset(ptr: int, value: int, size: int) -> None:
    call("Memset", c_void_p(ptr), value, c_size_t(size))


def streamSynchronize(stream: int) -> None:
    call("StreamSynchronize", c_void_p(stream))
