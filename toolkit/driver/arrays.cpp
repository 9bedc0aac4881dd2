// Arrays, textures, surfaces, and copies of boxes.

#include <bit>

#include "driver/call.h"

using namespace lanewise;
using namespace lanewise::driver;

namespace {

cudaArray_t array_of(CUarray array) { return reinterpret_cast<cudaArray_t>(array); }

cudaChannelFormatDesc format_of(CUarray_format format, unsigned channels) {
  require(channels == 1 || channels == 2 || channels == 4);
  const auto with = [&](int bits, cudaChannelFormatKind kind) {
    const int rest = channels == 4 ? bits : 0;
    return cudaChannelFormatDesc{bits, channels > 1 ? bits : 0, rest, rest, kind};
  };
  if (format == CU_AD_FORMAT_HALF || format == CU_AD_FORMAT_FLOAT) {
    return with(format, cudaChannelFormatKindFloat);
  }
  if (format >= CU_AD_FORMAT_UNSIGNED_INT8 && format <= CU_AD_FORMAT_UNSIGNED_INT32) {
    return with(8 << (format - CU_AD_FORMAT_UNSIGNED_INT8), cudaChannelFormatKindUnsigned);
  }
  require(format >= CU_AD_FORMAT_SIGNED_INT8 && format <= CU_AD_FORMAT_SIGNED_INT32);
  return with(8 << (format - CU_AD_FORMAT_SIGNED_INT8), cudaChannelFormatKindSigned);
}

cudaChannelFormatDesc format_of(const cudaResourceDesc& resource) {
  cudaChannelFormatDesc format = resource.res.linear.desc;
  if (resource.resType == cudaResourceTypeArray) {
    check(cudaGetChannelDesc(&format, resource.res.array.array));
  }
  return format;
}

cudaResourceDesc translate(const CUDA_RESOURCE_DESC& resource) {
  cudaResourceDesc own{static_cast<cudaResourceType>(resource.resType)};
  const auto& [address, format, channels, width, height, pitch] = resource.res.pitch2D;
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
    own.res.linear = {pointer(address), format_of(format, channels),
                      resource.res.linear.sizeInBytes};
  } else if (resource.resType == CU_RESOURCE_TYPE_PITCH2D) {
    own.res.pitch2D = {pointer(address), format_of(format, channels), width, height, pitch};
  } else {
    own.res.array.array = array_of(resource.res.array.hArray);
  }
  return own;
}

struct Side {
  cudaArray_t array = nullptr;
  cudaPitchedPtr memory{};
  size_t element_bytes = 1;  // in which the runtime counts along x
};

Side side_of(CUmemorytype type, const void* host, CUdeviceptr device, CUarray array, size_t pitch,
             size_t height) {
  require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
  if (type != CU_MEMORYTYPE_ARRAY) {
    void* start = type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : pointer(device);
    return {.memory = {start, pitch, pitch, height}};
  }
  cudaChannelFormatDesc format{};
  check(cudaGetChannelDesc(&format, array_of(array)));
  return {array_of(array), {}, static_cast<size_t>(format.x + format.y + format.z + format.w) / 8};
}

cudaMemcpy3DParms translate(const CUDA_MEMCPY3D& copy) {
  const auto pitch = [&](size_t given) { return given != 0 ? given : copy.WidthInBytes; };
  const auto height = [&](size_t given) { return given != 0 ? given : copy.Height; };
  const Side from = side_of(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray,
                            pitch(copy.srcPitch), height(copy.srcHeight));
  const Side to = side_of(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray,
                          pitch(copy.dstPitch), height(copy.dstHeight));
  const auto count = [](size_t bytes, const Side& side) {
    require(bytes % side.element_bytes == 0);
    return bytes / side.element_bytes;
  };
  return {from.array,
          {count(copy.srcXInBytes, from), copy.srcY, copy.srcZ},
          from.memory,
          to.array,
          {count(copy.dstXInBytes, to), copy.dstY, copy.dstZ},
          to.memory,
          {count(copy.WidthInBytes, from.array ? from : to), copy.Height, copy.Depth},
          cudaMemcpyDefault};
}

cudaMemcpy3DParms translate(const CUDA_MEMCPY2D& copy) {
#define LANEWISE_SIDE(side)                                                 \
  .side##XInBytes = copy.side##XInBytes, .side##Y = copy.side##Y,           \
  .side##MemoryType = copy.side##MemoryType, .side##Host = copy.side##Host, \
  .side##Device = copy.side##Device, .side##Array = copy.side##Array,       \
  .side##Pitch = copy.side##Pitch
  return translate(CUDA_MEMCPY3D{LANEWISE_SIDE(src), LANEWISE_SIDE(dst),
                                 .WidthInBytes = copy.WidthInBytes, .Height = copy.Height,
                                 .Depth = 1});
#undef LANEWISE_SIDE
}

// It has contexts where the other has reserved fields, and addresses tell their devices.
cudaMemcpy3DParms translate(const CUDA_MEMCPY3D_PEER& copy) {
  return translate(std::bit_cast<CUDA_MEMCPY3D>(copy));
}

template <class Box>
CUresult copy(const Box* box) {
  return call([&] {
    const cudaMemcpy3DParms own = translate(at(box));
    check(cudaMemcpy3D(&own));
  });
}

template <class Box>
CUresult copy(const Box* box, CUstream stream) {
  return call([&] {
    const cudaMemcpy3DParms own = translate(at(box));
    check(cudaMemcpy3DAsync(&own, stream));
  });
}

// One end of a copy to or from the first row of an array.
struct End {
  CUarray array = nullptr;
  size_t offset = 0;
  CUdeviceptr address = 0;

  CUmemorytype type() const { return address == 0 ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED; }
};

CUresult copy_row(End to, End from, size_t bytes) {
  const CUDA_MEMCPY2D row{.srcXInBytes = from.offset,
                          .srcMemoryType = from.type(),
                          .srcDevice = from.address,
                          .srcArray = from.array,
                          .dstXInBytes = to.offset,
                          .dstMemoryType = to.type(),
                          .dstDevice = to.address,
                          .dstArray = to.array,
                          .WidthInBytes = bytes,
                          .Height = 1};
  return copy(&row);
}

}  // namespace

LANEWISE_DEFINE(cuMemcpy2D, copy)
LANEWISE_DEFINE(cuMemcpy2DUnaligned, copy)
LANEWISE_DEFINE(cuMemcpy2DAsync, copy)
LANEWISE_DEFINE(cuMemcpy3D, copy)
LANEWISE_DEFINE(cuMemcpy3DAsync, copy)
LANEWISE_DEFINE(cuMemcpy3DPeer, copy)
LANEWISE_DEFINE(cuMemcpy3DPeerAsync, copy)
LANEWISE_SAME(cuArrayDestroy, cudaFreeArray)
LANEWISE_SAME(cuTexObjectDestroy, cudaDestroyTextureObject)
LANEWISE_SAME(cuSurfObjectDestroy, cudaDestroySurfaceObject)

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  return call([&] {
    const auto [width, height, depth, element, channels, flags] = at(shape);
    const cudaChannelFormatDesc format = format_of(element, channels);
    check(cudaMalloc3DArray(reinterpret_cast<cudaArray_t*>(array), &format, {width, height, depth},
                            flags));
  });
}

CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  if (!shape) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY3D_DESCRIPTOR flat{shape->Width, shape->Height, 0, shape->Format,
                                     shape->NumChannels};
  return cuArray3DCreate(array, &flat);
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR* shape, CUarray array) {
  return call([&] {
    cudaChannelFormatDesc format{};
    cudaExtent extent{};
    unsigned flags = 0;
    check(cudaArrayGetInfo(&format, &extent, &flags, array_of(array)));
    const int narrowest = format.f == cudaChannelFormatKindSigned ? CU_AD_FORMAT_SIGNED_INT8
                                                                  : CU_AD_FORMAT_UNSIGNED_INT8;
    const int element =
        format.f == cudaChannelFormatKindFloat ? format.x : narrowest + (format.x / 16);
    const unsigned channels = (format.x + format.y + format.z + format.w) / format.x;
    at(shape) = {extent.width, extent.height, extent.depth, static_cast<CUarray_format>(element),
                 channels,     flags};
  });
}

CUresult cuArrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR* shape, CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR whole;
  if (const CUresult error = cuArray3DGetDescriptor(&whole, array)) return error;
  return call([&] { at(shape) = {whole.Width, whole.Height, whole.Format, whole.NumChannels}; });
}

CUresult cuMemcpyDtoA(CUarray to, size_t offset, CUdeviceptr from, size_t bytes) {
  return copy_row({to, offset}, {.address = from}, bytes);
}

CUresult cuMemcpyHtoA(CUarray to, size_t offset, const void* from, size_t bytes) {
  return cuMemcpyDtoA(to, offset, number(from), bytes);
}

CUresult cuMemcpyAtoD(CUdeviceptr to, CUarray from, size_t offset, size_t bytes) {
  return copy_row({.address = to}, {from, offset}, bytes);
}

CUresult cuMemcpyAtoH(void* to, CUarray from, size_t offset, size_t bytes) {
  return cuMemcpyAtoD(number(to), from, offset, bytes);
}

CUresult cuMemcpyAtoA(CUarray to, size_t to_offset, CUarray from, size_t from_offset,
                      size_t bytes) {
  return copy_row({to, to_offset}, {from, from_offset}, bytes);
}

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view) {
  return call([&] {
    const cudaResourceDesc memory = translate(at(resource));
    const unsigned flags = at(sampling).flags;
    // Integers of 32 bits stay as they are, whatever the flag says.
    const bool is_normalized = !(flags & CU_TRSF_READ_AS_INTEGER) && format_of(memory).x < 32;
    cudaTextureDesc own{
        .filterMode = static_cast<cudaTextureFilterMode>(sampling->filterMode),
        .readMode = is_normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
        .sRGB = (flags & CU_TRSF_SRGB) != 0,
        .normalizedCoords = (flags & CU_TRSF_NORMALIZED_COORDINATES) != 0};
    std::ranges::copy(sampling->borderColor, own.borderColor);
    std::ranges::transform(sampling->addressMode, own.addressMode,
                           [](auto mode) { return static_cast<cudaTextureAddressMode>(mode); });
    check(cudaCreateTextureObject(texture, &memory, &own,
                                  reinterpret_cast<const cudaResourceViewDesc*>(view)));
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* resource) {
  return call([&] {
    const cudaResourceDesc memory = translate(at(resource));
    check(cudaCreateSurfaceObject(surface, &memory));
  });
}
