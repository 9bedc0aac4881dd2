// Texture and surface objects. src/compiler/analysis/texture_calls.h describes the three calls
// behind them.
#pragma once

#include <lanewise/runtime/handles.h>

namespace __lanewise {

using TexelWords = vector<unsigned, 4>;

enum Target { line, plane, volume, layered_line, layered_plane, cube, layered_cube };
enum Lookup { by_index, filtered, at_level, by_gradient, gathered };

extern "C" {
__attribute__((device, pure, nothrow)) TexelWords __lanewise_fetch(
    cudaTextureObject_t, int format, int target, int lookup, float x, float y, float z, int index,
    float level, float x_dx, float y_dx, float z_dx, float x_dy, float y_dy, float z_dy);
__attribute__((device, nothrow)) TexelWords __lanewise_surface_read(cudaSurfaceObject_t, int format,
                                                                    int target, int boundary,
                                                                    int bytes, int x, int y, int z);
__attribute__((device, nothrow)) void __lanewise_surface_write(cudaSurfaceObject_t, int format,
                                                               int target, int boundary, int bytes,
                                                               int x, int y, int z, unsigned,
                                                               unsigned, unsigned, unsigned);
}

constexpr int unknown_format = -1;

template <class T, bool = __is_arithmetic(T)>
struct channel_of {
  using type = T;
};
template <class T>
struct channel_of<T, false> {
  using type = decltype(T::x);
};

template <class Channel>
__LW_DEVICE Channel to_channel(unsigned word) {
  if constexpr (__is_same(Channel, float)) return __builtin_bit_cast(float, word);
  return static_cast<Channel>(word);
}

template <class T>
__LW_DEVICE T to_texel(TexelWords words) {
  using Channel = typename channel_of<__remove_cv(T)>::type;
  constexpr int count = sizeof(T) / sizeof(Channel);
  static_assert(__is_arithmetic(Channel) && sizeof(Channel) <= 4 && count != 3 && count <= 4,
                "a fetch returns 1, 2 or 4 floats, or integers of up to 32 bits");
  const Channel x = to_channel<Channel>(words.x), y = to_channel<Channel>(words.y);
  if constexpr (count == 1) return T{x};
  if constexpr (count == 2) return T{x, y};
  if constexpr (count == 4) {
    return T{x, y, to_channel<Channel>(words.z), to_channel<Channel>(words.w)};
  }
}

// `index` is a texel's, a layer's, or a gathered channel's.
template <class T, Target target, Lookup lookup>
__LW_DEVICE T fetch(cudaTextureObject_t texture, float3 at, int index = 0, float level = 0,
                    float4 dx = {}, float4 dy = {}) {
  return to_texel<T>(__lanewise_fetch(texture, unknown_format, target, lookup, at.x, at.y, at.z,
                                      index, level, dx.x, dx.y, dx.z, dy.x, dy.y, dy.z));
}

template <class T>
__LW_DEVICE T gather(cudaTextureObject_t texture, float3 at, int channel) {
  if (channel == 1) return fetch<T, plane, gathered>(texture, at, 1);
  if (channel == 2) return fetch<T, plane, gathered>(texture, at, 2);
  if (channel == 3) return fetch<T, plane, gathered>(texture, at, 3);
  return fetch<T, plane, gathered>(texture, at, 0);
}

// An object's bytes, as the unsigned integers that a surface moves.
template <class T>
struct Moved {
  static_assert(sizeof(T) <= 16 && (sizeof(T) & (sizeof(T) - 1)) == 0,
                "a surface moves 1, 2, 4, 8 or 16 bytes at once");
  using Unit =
      decltype(__builtin_choose_expr(sizeof(T) == 1, (unsigned char)0,
                                     __builtin_choose_expr(sizeof(T) == 2, (unsigned short)0, 0U)));
  static constexpr int count = sizeof(T) / sizeof(Unit);

  Unit units[count];
};

// Each mode has its own instruction, and is nearly always a constant.
#define __LW_IN_MODE(call, target, ...) \
  (mode == cudaBoundaryModeZero \
       ? call(surface, unknown_format, target, cudaBoundaryModeZero, __VA_ARGS__) \
   : mode == cudaBoundaryModeClamp \
       ? call(surface, unknown_format, target, cudaBoundaryModeClamp, __VA_ARGS__) \
       : call(surface, unknown_format, target, cudaBoundaryModeTrap, __VA_ARGS__))

template <class T, Target target>
__LW_DEVICE T read_surface(cudaSurfaceObject_t surface, int3 at, cudaSurfaceBoundaryMode mode) {
  const TexelWords words =
      __LW_IN_MODE(__lanewise_surface_read, target, sizeof(T), at.x, at.y, at.z);
  constexpr int last = Moved<T>::count - 1;
  Moved<T> moved;
  moved.units[3 & last] = words[3 & last];
  moved.units[2 & last] = words[2 & last];
  moved.units[1 & last] = words[1 & last];
  moved.units[0] = words[0];
  return __builtin_bit_cast(T, moved);
}

template <Target target, class T>
__LW_DEVICE void write_surface(const T& value, cudaSurfaceObject_t surface, int3 at,
                               cudaSurfaceBoundaryMode mode) {
  constexpr int last = Moved<T>::count - 1;
  const Moved<T> moved = __builtin_bit_cast(Moved<T>, value);
  __LW_IN_MODE(__lanewise_surface_write, target, sizeof(T), at.x, at.y, at.z, moved.units[0],
               moved.units[1 & last], moved.units[2 & last], moved.units[3 & last]);
}

}  // namespace __lanewise

// Each function either returns its result or stores it through a first parameter.
#define __LW_BOTH_FORMS(name, parameters, ...) \
  template <class T> \
  __LW_DEVICE T name parameters { \
    return __lanewise::__VA_ARGS__; \
  } \
  template <class T> \
  __LW_DEVICE void name(T* result, __LW_LIST parameters) { \
    *result = __lanewise::__VA_ARGS__; \
  }

#define __LW_TEXTURE(name, target, parameters, at, layer, Gradient, dx, dy) \
  __LW_BOTH_FORMS( \
      name, (cudaTextureObject_t texture, __LW_LIST parameters), \
      fetch<T, __lanewise::target, __lanewise::filtered>(texture, {__LW_LIST at}, layer)) \
  __LW_BOTH_FORMS( \
      name##Lod, (cudaTextureObject_t texture, __LW_LIST parameters, float level), \
      fetch<T, __lanewise::target, __lanewise::at_level>(texture, {__LW_LIST at}, layer, level)) \
  __LW_BOTH_FORMS( \
      name##Grad, \
      (cudaTextureObject_t texture, __LW_LIST parameters, Gradient dPdx, Gradient dPdy), \
      fetch<T, __lanewise::target, __lanewise::by_gradient>(texture, {__LW_LIST at}, layer, 0, \
                                                            {__LW_LIST dx}, {__LW_LIST dy}))

#define __LW_TEXTURE_1D(name, target, parameters, layer) \
  __LW_TEXTURE(name, target, parameters, (x), layer, float, (dPdx), (dPdy))
#define __LW_TEXTURE_2D(name, target, parameters, layer) \
  __LW_TEXTURE(name, target, parameters, (x, y), layer, float2, (dPdx.x, dPdx.y), (dPdy.x, dPdy.y))
#define __LW_TEXTURE_3D(name, target, parameters, layer) \
  __LW_TEXTURE(name, target, parameters, (x, y, z), layer, float4, (dPdx), (dPdy))

__LW_TEXTURE_1D(tex1D, line, (float x), 0)
__LW_TEXTURE_2D(tex2D, plane, (float x, float y), 0)
__LW_TEXTURE_3D(tex3D, volume, (float x, float y, float z), 0)
__LW_TEXTURE_1D(tex1DLayered, layered_line, (float x, int layer), layer)
__LW_TEXTURE_2D(tex2DLayered, layered_plane, (float x, float y, int layer), layer)
__LW_TEXTURE_3D(texCubemap, cube, (float x, float y, float z), 0)
__LW_TEXTURE_3D(texCubemapLayered, layered_cube, (float x, float y, float z, int layer), layer)

__LW_BOTH_FORMS(tex1Dfetch, (cudaTextureObject_t texture, int x),
                fetch<T, __lanewise::line, __lanewise::by_index>(texture, {}, x))
__LW_BOTH_FORMS(tex2Dgather, (cudaTextureObject_t texture, float x, float y, int channel = 0),
                gather<T>(texture, {x, y}, channel))

// x counts bytes. A cubemap's faces are layers.
#define __LW_SURFACE(name, target, parameters, ...) \
  __LW_BOTH_FORMS(name##read, \
                  (cudaSurfaceObject_t surface, __LW_LIST parameters, \
                   cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap), \
                  read_surface<T, __lanewise::target>(surface, {__VA_ARGS__}, mode)) \
  template <class T> \
  __LW_DEVICE void name##write(T value, cudaSurfaceObject_t surface, __LW_LIST parameters, \
                               cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) { \
    __lanewise::write_surface<__lanewise::target>(value, surface, {__VA_ARGS__}, mode); \
  }

__LW_SURFACE(surf1D, line, (int x), x)
__LW_SURFACE(surf2D, plane, (int x, int y), x, y)
__LW_SURFACE(surf3D, volume, (int x, int y, int z), x, y, z)
__LW_SURFACE(surf1DLayered, layered_line, (int x, int layer), x, 0, layer)
__LW_SURFACE(surf2DLayered, layered_plane, (int x, int y, int layer), x, y, layer)
__LW_SURFACE(surfCubemap, layered_plane, (int x, int y, int face), x, y, face)
__LW_SURFACE(surfCubemapLayered, layered_plane, (int x, int y, int layer_face), x, y, layer_face)
