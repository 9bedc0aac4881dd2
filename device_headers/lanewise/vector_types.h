// float4 and its kin, with CUDA's alignments. This is C as well as C++.
#pragma once

#include <lanewise/keywords.h>

#define __LW_VECTOR(name, T, alignment, parameters, ...) \
  typedef struct __align__(alignment) name { \
    T __VA_ARGS__; \
  } name; \
  __LW_CONSTEXPR name make_##name parameters { return __LW_LITERAL(name){__VA_ARGS__}; }
#ifdef __cplusplus
#define __LW_LITERAL(name) name
#else
#define __LW_LITERAL(name) (name)
#endif

#define __LW_VECTOR4(name, T, alignment) \
  __LW_VECTOR(name, T, alignment, (T x, T y, T z, T w), x, y, z, w)
#define __LW_VECTORS(name, T) \
  __LW_VECTOR(name##1, T, sizeof(T), (T x), x) \
  __LW_VECTOR(name##2, T, 2 * sizeof(T), (T x, T y), x, y) \
  __LW_VECTOR(name##3, T, sizeof(T), (T x, T y, T z), x, y, z) \
  __LW_VECTOR4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)

#define __LW_WIDE_VECTORS(name, T) \
  __LW_VECTORS(name, T) \
  __LW_VECTOR4(name##4_16a, T, 16) \
  __LW_VECTOR4(name##4_32a, T, 32)

__LW_VECTORS(char, signed char)
__LW_VECTORS(uchar, unsigned char)
__LW_VECTORS(short, short)
__LW_VECTORS(ushort, unsigned short)
__LW_VECTORS(int, int)
__LW_VECTORS(uint, unsigned)
__LW_VECTORS(float, float)
__LW_WIDE_VECTORS(long, long)
__LW_WIDE_VECTORS(ulong, unsigned long)
__LW_WIDE_VECTORS(longlong, long long)
__LW_WIDE_VECTORS(ulonglong, unsigned long long)
__LW_WIDE_VECTORS(double, double)

typedef struct dim3 {
  unsigned x, y, z;

#ifdef __cplusplus
  __LW_CONSTEXPR dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __LW_CONSTEXPR dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __LW_CONSTEXPR operator uint3() const { return {x, y, z}; }
#endif
} dim3;
