// float4 and its kin, with CUDA's alignments.
#pragma once

#define __LW_VECTOR4(name, T, alignment) \
  struct alignas(alignment) name { \
    T x, y, z, w; \
  }; \
  __LW_ANYWHERE constexpr name make_##name(T x, T y, T z, T w) { return {x, y, z, w}; }

#define __LW_VECTORS(name, T) \
  struct name##1 { T x; }; \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; }; \
  struct name##3 { T x, y, z; }; \
  __LW_ANYWHERE constexpr name##1 make_##name##1(T x) { return {x}; } \
  __LW_ANYWHERE constexpr name##2 make_##name##2(T x, T y) { return {x, y}; } \
  __LW_ANYWHERE constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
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

struct dim3 {
  unsigned x, y, z;

  __LW_ANYWHERE constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __LW_ANYWHERE constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __LW_ANYWHERE constexpr operator uint3() const { return {x, y, z}; }
};
