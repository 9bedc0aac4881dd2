"""A job's arrays, textures and surfaces in the CUDA driver's terms."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from cuda.bindings import driver
from numpy.typing import NDArray


@dataclass(frozen=True)
class Texels:
    """A buffer's contents, with the keys that say how its shape is read."""

    data: NDArray[Any]
    keys: Mapping[str, Any]

    @property
    def channels(self) -> int:
        return int(self.keys.get("channels", 1))

    @property
    def extents(self) -> tuple[int, int, int]:
        """Width, height and depth, 0 where there is none. Layers and faces count as depth."""
        shape = list(self.data.shape[: -1 if self.channels > 1 else None])
        slices = 0
        for key in ("layered", "cubemap"):
            if self.keys.get(key):
                slices = max(slices, 1) * shape.pop(0)
        width, height, depth = (*reversed(shape), 0, 0)[:3]
        return width, height, depth or slices

    @property
    def row_bytes(self) -> int:
        return self.extents[0] * self.channels * self.data.itemsize

    @property
    def format(self) -> Any:
        kind, bits = self.data.dtype.kind, 8 * self.data.itemsize
        real = "HALF" if bits == 16 else "FLOAT"
        name = {"u": f"UNSIGNED_INT{bits}", "i": f"SIGNED_INT{bits}", "f": real}[kind]
        return getattr(driver.CUarray_format, f"CU_AD_FORMAT_{name}")

    def describe_array(self) -> Any:
        array = driver.CUDA_ARRAY3D_DESCRIPTOR()
        array.Width, array.Height, array.Depth = self.extents
        array.Format, array.NumChannels = self.format, self.channels
        array.Flags = (
            driver.CUDA_ARRAY3D_SURFACE_LDST
            | driver.CUDA_ARRAY3D_LAYERED * self.keys.get("layered", False)
            | driver.CUDA_ARRAY3D_CUBEMAP * self.keys.get("cubemap", False)
            | driver.CUDA_ARRAY3D_TEXTURE_GATHER * (array.Height > 0 and array.Depth == 0)
        )
        return array

    def describe_copy(self, array: Any, host: NDArray[Any], *, uploads: bool) -> Any:
        copy = driver.CUDA_MEMCPY3D()
        copy.WidthInBytes = self.row_bytes
        copy.Height, copy.Depth = (max(extent, 1) for extent in self.extents[1:])
        on_host, in_array = ("src", "dst") if uploads else ("dst", "src")
        for side, field, value in [
            (on_host, "MemoryType", driver.CUmemorytype.CU_MEMORYTYPE_HOST),
            (on_host, "Host", host.ctypes.data),
            (on_host, "Pitch", self.row_bytes),
            (on_host, "Height", copy.Height),
            (in_array, "MemoryType", driver.CUmemorytype.CU_MEMORYTYPE_ARRAY),
            (in_array, "Array", array),
        ]:
            setattr(copy, side + field, value)
        return copy

    def describe_resource(self, memory: Any, view: Mapping[str, Any]) -> Any:
        """`memory` is the array, or else the buffer's address."""
        resource = driver.CUDA_RESOURCE_DESC()
        width, height, _ = self.extents
        width = view.get("width", width)
        if self.keys.get("array"):
            resource.resType = driver.CUresourcetype.CU_RESOURCE_TYPE_ARRAY
            resource.res.array.hArray = memory
            return resource
        if height:
            resource.resType = driver.CUresourcetype.CU_RESOURCE_TYPE_PITCH2D
            part = resource.res.pitch2D
            part.width, part.height, part.pitchInBytes = width, height, self.row_bytes
        else:
            resource.resType = driver.CUresourcetype.CU_RESOURCE_TYPE_LINEAR
            part = resource.res.linear
            part.sizeInBytes = width * self.channels * self.data.itemsize
        part.devPtr, part.format, part.numChannels = memory, self.format, self.channels
        return resource


def describe_sampler(view: Mapping[str, Any], texels: Texels) -> Any:
    sampler = driver.CUDA_TEXTURE_DESC()
    modes = view.get("address", "clamp")
    modes = [modes] * 3 if isinstance(modes, str) else [*modes, "clamp", "clamp"][:3]
    if not texels.extents[1]:
        modes[1] = "clamp"  # or the border above a line would be blended into it
    sampler.addressMode = [
        getattr(driver.CUaddress_mode, f"CU_TR_ADDRESS_MODE_{mode.upper()}") for mode in modes
    ]
    filtering = view.get("filter", "point").upper()
    sampler.filterMode = getattr(driver.CUfilter_mode, f"CU_TR_FILTER_MODE_{filtering}")
    border = np.array([*view.get("border", []), 0, 0, 0, 0][:4])
    if texels.data.dtype.kind != "f" and not view.get("normalized_read"):
        border = border.astype(np.int32).view(np.float32)  # the driver takes its bits
    sampler.borderColor = border.astype(float).tolist()
    if view.get("normalized_coordinates"):
        sampler.flags |= driver.CU_TRSF_NORMALIZED_COORDINATES
    if not view.get("normalized_read"):
        sampler.flags |= driver.CU_TRSF_READ_AS_INTEGER
    return sampler
