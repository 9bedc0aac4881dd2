"""Textures and surfaces. Each descriptor keeps the bytes of the runtime's struct."""

import struct
from ctypes import Structure, c_size_t, c_uint64, c_void_p
from typing import Any

import numpy

from . import runtime

_ROOM = 256  # more than any of the structs takes


class _Extent(Structure):
    _fields_ = [(name, c_size_t) for name in ("width", "height", "depth")]


class ChannelFormatDescriptor:
    def __init__(self, x: int, y: int, z: int, w: int, f: int) -> None:
        self._fields = {"x": x, "y": y, "z": z, "w": w, "f": f}
        self._bytes = struct.pack("5i4x", x, y, z, w, f)

    def get_channel_format(self) -> dict[str, int]:
        return dict(self._fields)


class CUDAarray:
    ptr = 0
    _free = runtime.releaser("FreeArray")

    def __init__(
        self,
        desc: ChannelFormatDescriptor,
        width: int,
        height: int = 0,
        depth: int = 0,
        flags: int = 0,
    ) -> None:
        self.desc, self.flags = desc, flags
        self.width, self.height, self.depth = width, height, depth
        self.ndim = 3 if depth else 2 if height else 1
        extent = _Extent(width, height, depth)
        self.ptr = runtime.ask(c_void_p, "Malloc3DArray", desc._bytes, extent, flags)

    def __del__(self) -> None:
        if self.ptr:
            self._free(self.ptr)

    def copy_from(self, in_arr: Any, stream: object = None) -> None:
        self._copy(in_arr, is_to_array=True)

    def copy_to(self, out_arr: Any, stream: object = None) -> None:
        self._copy(out_arr, is_to_array=False)

    def _copy(self, other: Any, is_to_array: bool) -> None:
        channel = self.desc.get_channel_format()
        dtype = numpy.dtype(f"{'iuf'[channel['f']]}{channel['x'] // 8}")
        row = self.width * sum(channel[name] > 0 for name in "xyzw")
        shape = (self.depth, self.height, row)[-self.ndim :]
        if other.shape != shape or other.dtype != dtype or not other.flags.c_contiguous:
            raise ValueError(f"give a C-contiguous array of {dtype} with the shape {shape}")
        address = other.ctypes.data if isinstance(other, numpy.ndarray) else other.data.ptr
        height, depth = max(self.height, 1), max(self.depth, 1)
        array = struct.pack("Q56x", self.ptr)
        memory = struct.pack("32x4Q", address, row * dtype.itemsize, self.width, height)
        ends = memory + array if is_to_array else array + memory
        rest = struct.pack("3Qi4x", self.width, height, depth, runtime.memcpyDefault)
        runtime.deviceSynchronize()
        runtime.call("Memcpy3D", ends + rest)
        runtime.deviceSynchronize()


class ResourceDescriptor:
    def __init__(
        self,
        restype: int,
        cuArr: CUDAarray | None = None,
        arr: Any = None,
        chDesc: ChannelFormatDescriptor | None = None,
        sizeInBytes: int = 0,
        width: int = 0,
        height: int = 0,
        pitchInBytes: int = 0,
    ) -> None:
        self.cuArr, self.arr, self.chDesc = cuArr, arr, chDesc
        if restype == runtime.cudaResourceTypeArray and cuArr:
            fields = struct.pack("Q", cuArr.ptr)
        elif arr is not None and chDesc:
            first = sizeInBytes if restype == runtime.cudaResourceTypeLinear else width
            sizes = struct.pack("3Q", first, height, pitchInBytes)
            fields = struct.pack("Q", arr.data.ptr) + chDesc._bytes + sizes
        else:
            raise ValueError("give `cuArr` for an array, and `arr` and `chDesc` for other memory")
        self._bytes = (struct.pack("i4x", restype) + fields).ljust(_ROOM, b"\0")


class TextureDescriptor:
    def __init__(
        self,
        addressModes: Any = None,
        filterMode: int = 0,
        readMode: int = 0,
        sRGB: int | None = None,
        borderColors: Any = None,
        normalizedCoords: int | None = None,
        maxAnisotropy: int | None = None,
    ) -> None:
        modes = [*(addressModes or ()), 0, 0, 0][:3]
        border = [*(borderColors or ()), 0, 0, 0, 0][:4]
        last = normalizedCoords or 0, maxAnisotropy or 0
        fields = struct.pack("6i4fiI", *modes, filterMode, readMode, sRGB or 0, *border, *last)
        self._bytes = fields.ljust(_ROOM, b"\0")


class TextureObject:
    ptr = 0
    _destroy = runtime.releaser("DestroyTextureObject")

    def __init__(self, ResDesc: ResourceDescriptor, TexDesc: TextureDescriptor) -> None:
        self.ResDesc, self.TexDesc = ResDesc, TexDesc
        self.ptr = runtime.ask(
            c_uint64, "CreateTextureObject", ResDesc._bytes, TexDesc._bytes, None
        )

    def __del__(self) -> None:
        if self.ptr:
            self._destroy(self.ptr)


class SurfaceObject:
    ptr = 0
    _destroy = runtime.releaser("DestroySurfaceObject")

    def __init__(self, ResDesc: ResourceDescriptor) -> None:
        self.ResDesc = ResDesc
        self.ptr = runtime.ask(c_uint64, "CreateSurfaceObject", ResDesc._bytes)

    def __del__(self) -> None:
        if self.ptr:
            self._destroy(self.ptr)
