// Arrays, and texture and surface objects.

#include "runtime/arrays.h"

#include "raw/capture.h"
#include "raw/textures.h"

namespace lanewise::runtime {
namespace {

struct Description {
  cudaResourceDesc resource;
  cudaTextureDesc sampling;
};

backend::TexelLayout layout_of(const cudaChannelFormatDesc& format) {
  const auto [x, y, z, w, kind] = format;
  const bool is_valid = (x == 16 || x == 32 || (x == 8 && kind != cudaChannelFormatKindFloat)) &&
                        (y == x || y == 0) && (z == y || z == 0) && w == z &&
                        kind <= cudaChannelFormatKindFloat;
  if (!is_valid) refuse(cudaErrorInvalidChannelDescriptor);
  constexpr std::array kinds{Type::Kind::signed_integer, Type::Kind::unsigned_integer,
                             Type::Kind::floating};
  return {{kinds.at(kind), static_cast<size_t>(x / 8)}, {.channels = (x + y + z + w) / x}};
}

// As CUDA does, this passes over the settings that do not apply.
Sampler sampler_of(const cudaTextureDesc& sampling, ElementType element, bool is_by_index) {
  if (sampling.sRGB) lack("a texture in sRGB");
  const bool is_integer = element.kind != Type::Kind::floating;
  Sampler sampler{.normalized_read =
                      is_integer && sampling.readMode == cudaReadModeNormalizedFloat};
  if (sampler.normalized_read && element.size > 2) refuse(cudaErrorInvalidNormSetting);
  if (is_by_index) return sampler;
  require(sampling.filterMode <= cudaFilterModeLinear);
  sampler.filter = static_cast<Filter>(sampling.filterMode);
  if (sampler.filter == Filter::linear && is_integer && !sampler.normalized_read) {
    refuse(cudaErrorInvalidFilterSetting);
  }
  sampler.normalized_coordinates = sampling.normalizedCoords != 0;
  std::ranges::copy(sampling.borderColor, sampler.border.begin());
  std::ranges::transform(sampling.addressMode, sampler.address.begin(), [&](auto mode) {
    require(mode <= cudaAddressModeBorder);
    const bool applies = sampler.normalized_coordinates || mode == cudaAddressModeBorder;
    return applies ? static_cast<AddressMode>(mode) : AddressMode::clamp;
  });
  return sampler;
}

Texture view_memory(const cudaResourceDesc& resource, const cudaTextureDesc& sampling) {
  const auto& [address, format, width, height, pitch] = resource.res.pitch2D;
  const bool is_linear = resource.resType == cudaResourceTypeLinear;
  backend::TexelLayout layout = layout_of(format);
  layout.shape.width = static_cast<std::int64_t>(
      is_linear ? resource.res.linear.sizeInBytes / layout.texel_bytes() : width);
  layout.shape.height = static_cast<std::int64_t>(is_linear ? 0 : height);
  const size_t bytes = (is_linear ? 0 : pitch * (layout.rows() - 1)) + layout.row_bytes();
  return {raw::view(current_device(), address, bytes).reinterpret(layout.element), layout.shape,
          sampler_of(sampling, layout.element, is_linear), is_linear ? 0 : pitch};
}

cudaError_t create(unsigned long long* handle, const cudaResourceDesc* resource,
                   const cudaTextureDesc* sampling) {
  return call([&] {
    require(handle && resource);
    *handle = raw::hand_out(current_device(), make_texture(*resource, sampling),
                            Description{*resource, sampling ? *sampling : cudaTextureDesc{}});
  });
}

Description describe(unsigned long long handle) {
  return std::any_cast<Description>(raw::describe_texture(current_device(), handle));
}

}  // namespace

AnyTexture make_texture(const cudaResourceDesc& resource, const cudaTextureDesc* sampling) {
  if (resource.resType == cudaResourceTypeMipmappedArray) lack("a mipmapped array");
  if (resource.resType != cudaResourceTypeArray) {
    require(resource.resType <= cudaResourceTypePitch2D);
    return view_memory(resource, at(sampling));
  }
  const std::shared_ptr<cudaArray> array = array_at(resource.res.array.array);
  if (!sampling) return Surface(array->memory);
  return Texture(array->memory, sampler_of(*sampling, array->layout.element, false));
}

}  // namespace lanewise::runtime

using namespace lanewise;
using namespace lanewise::runtime;

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                              cudaExtent extent, unsigned flags) {
  return call([&] {
    require(array && flags < 2 * cudaArrayTextureGather);
    raw::Capture::forbid_unsafe_call();
    backend::TexelLayout layout = layout_of(at(format));
    TextureShape& shape = layout.shape;
    shape.width = static_cast<std::int64_t>(extent.width);
    shape.height = static_cast<std::int64_t>(extent.height);
    shape.cubemap = (flags & cudaArrayCubemap) != 0;
    const auto depth = static_cast<std::int64_t>(extent.depth);
    if (flags & cudaArrayLayered) {
      require(depth != 0 && (!shape.cubemap || depth % 6 == 0));
      shape.layers = shape.cubemap ? depth / 6 : depth;
    } else if (shape.cubemap) {
      require(depth == 6);
    } else {
      shape.depth = depth;
    }
    const TextureArray memory(current_device().handle, layout.element, shape);
    *array = Handles<cudaArray>::add<cudaArray_t>(
        std::make_shared<cudaArray>(memory, layout, *format, extent, flags));
  });
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width,
                            size_t height, unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return call([&] {
    if (array) Handles<cudaArray>::take(array);
    current_device().synchronize();
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags,
                             cudaArray_t array) {
  return call([&] {
    const std::shared_ptr<cudaArray> found = array_at(array);
    if (format) *format = found->format;
    if (extent) *extent = found->extent;
    if (flags) *flags = found->flags;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return call([&] { at(format) = array_at(array)->format; });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling,
                                    const cudaResourceViewDesc* view) {
  if (view) return lacking("a texture with a resource view");
  return create(sampling ? texture : nullptr, resource, sampling);
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface,
                                    const cudaResourceDesc* resource) {
  return create(surface, resource, nullptr);
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return call([&] {
    if (texture != 0) raw::take_back_texture(current_device(), texture);
  });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
  return cudaDestroyTextureObject(surface);
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaTextureObject_t texture) {
  return call([&] { at(resource) = describe(texture).resource; });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaSurfaceObject_t surface) {
  return cudaGetTextureObjectResourceDesc(resource, surface);
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling,
                                            cudaTextureObject_t texture) {
  return call([&] { at(sampling) = describe(texture).sampling; });
}
