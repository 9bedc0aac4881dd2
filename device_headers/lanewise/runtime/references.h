// Texture and surface references, which CUDA 12 removed. To the host a reference is a struct of
// settings. To a kernel it is a variable that holds an object's handle, which binding writes.
#pragma once

#ifdef __CUDA__
#define __LW_REFERENCE(kind) __attribute__((device_builtin_##kind##_type))
#else
#define __LW_REFERENCE(kind)
#endif

template <class T, int type = cudaTextureType1D, cudaTextureReadMode mode = cudaReadModeElementType>
struct __LW_REFERENCE(texture) texture : textureReference {
#ifndef __CUDA_ARCH__
  texture(int is_normalized = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
          cudaTextureAddressMode address = cudaAddressModeClamp,
          cudaChannelFormatDesc format = cudaCreateChannelDesc<T>())
      : textureReference() {
    normalized = is_normalized;
    filterMode = filter;
    addressMode[0] = addressMode[1] = addressMode[2] = address;
    channelDesc = format;
    __read_mode = mode;
  }
#else
  texture() = default;
  texture(int, cudaTextureFilterMode = {}, cudaTextureAddressMode = {},
          cudaChannelFormatDesc = {}) {}
#endif
};

template <class T, int type = cudaSurfaceType1D>
struct __LW_REFERENCE(surface) surface : surfaceReference {};

#define __LW_FOR_TEXTURES template <class T, int type, cudaTextureReadMode mode>
#define __LW_BIND(name, ...) __LW_FOR_TEXTURES static inline cudaError_t name(__VA_ARGS__)

__LW_BIND(cudaBindTexture, size_t* offset, const texture<T, type, mode>& reference,
          const void* address, const cudaChannelFormatDesc& format, size_t bytes = ~0U) {
  return cudaBindTexture(offset, &reference, address, &format, bytes);
}
__LW_BIND(cudaBindTexture, size_t* offset, const texture<T, type, mode>& reference,
          const void* address, size_t bytes = ~0U) {
  return cudaBindTexture(offset, reference, address, reference.channelDesc, bytes);
}
__LW_BIND(cudaBindTexture2D, size_t* offset, const texture<T, type, mode>& reference,
          const void* address, const cudaChannelFormatDesc& format, size_t width, size_t height,
          size_t pitch) {
  return cudaBindTexture2D(offset, &reference, address, &format, width, height, pitch);
}
__LW_BIND(cudaBindTexture2D, size_t* offset, const texture<T, type, mode>& reference,
          const void* address, size_t width, size_t height, size_t pitch) {
  return cudaBindTexture2D(offset, reference, address, reference.channelDesc, width, height, pitch);
}
__LW_BIND(cudaBindTextureToArray, const texture<T, type, mode>& reference, cudaArray_const_t array,
          const cudaChannelFormatDesc& format = cudaChannelFormatDesc()) {
  return cudaBindTextureToArray(&reference, array, &format);
}
__LW_BIND(cudaUnbindTexture, const texture<T, type, mode>& reference) {
  return cudaUnbindTexture(&reference);
}
template <class T, int type>
static inline cudaError_t cudaBindSurfaceToArray(
    const surface<T, type>& reference, cudaArray_const_t array,
    const cudaChannelFormatDesc& format = cudaChannelFormatDesc()) {
  return cudaBindSurfaceToArray(&reference, array, &format);
}

#ifdef __CUDA__
namespace __lanewise {

template <class Reference>
__LW_DEVICE unsigned long long handle_in(const Reference& reference) {
  return *reinterpret_cast<const unsigned long long*>(&reference);
}

template <class T, cudaTextureReadMode mode>
auto fetched() {
  constexpr int count = sizeof(T) / sizeof(typename channel_of<T>::type);
  if constexpr (mode == cudaReadModeElementType) {
    return T();
  } else if constexpr (__is_arithmetic(T)) {
    return float();
  } else {
    return __builtin_choose_expr(count == 1, float1(),
                                 __builtin_choose_expr(count == 2, float2(), float4()));
  }
}

}  // namespace __lanewise

#define __LW_FETCH_BY_REFERENCE(name) \
  template <class T, int type, cudaTextureReadMode mode, class... Coordinates> \
  __LW_DEVICE auto name(const texture<T, type, mode>& reference, Coordinates... at) { \
    return name<decltype(__lanewise::fetched<T, mode>())>(__lanewise::handle_in(reference), \
                                                          at...); \
  }
#define __LW_ACCESS_BY_REFERENCE(name) \
  template <class T, int type, class... Coordinates> \
  __LW_DEVICE T name##read(const surface<void, type>& reference, Coordinates... at) { \
    return name##read<T>(__lanewise::handle_in(reference), at...); \
  } \
  template <class T, int type, class... Coordinates> \
  __LW_DEVICE void name##read(T* result, const surface<void, type>& reference, \
                              Coordinates... at) { \
    *result = name##read<T>(reference, at...); \
  } \
  template <class T, int type, class... Coordinates> \
  __LW_DEVICE void name##write(T value, const surface<void, type>& reference, Coordinates... at) { \
    name##write(value, __lanewise::handle_in(reference), at...); \
  }
#define __LW_BY_REFERENCE(shape) \
  __LW_FETCH_BY_REFERENCE(tex##shape) \
  __LW_FETCH_BY_REFERENCE(tex##shape##Lod) \
  __LW_ACCESS_BY_REFERENCE(surf##shape)

__LW_FETCH_BY_REFERENCE(tex1Dfetch)
__LW_BY_REFERENCE(1D)
__LW_BY_REFERENCE(2D)
__LW_BY_REFERENCE(3D)
__LW_BY_REFERENCE(1DLayered)
__LW_BY_REFERENCE(2DLayered)
__LW_BY_REFERENCE(Cubemap)
__LW_BY_REFERENCE(CubemapLayered)
#endif
