// The structs of a floating-point format of 8 bits or fewer, for one, two and four numbers.
#pragma once

#include <lanewise/float8_formats.h>

#define __LW_SMALL_FROM(Struct, From, bits) \
  __LW_ANYWHERE explicit Struct(From x) : __x(bits) {}
#define __LW_SMALL_FROM_SCALAR(fp, format, From) \
  __LW_SMALL_FROM(__nv_##fp##_##format, From, \
                  __lanewise::format::encode({__lanewise::as_float(x), 0}))
#define __LW_SMALL_FROM_PAIR(fp, format, From) \
  __LW_SMALL_FROM(__nv_##fp##x2_##format, From, \
                  __lanewise::format::encode(__lanewise::as_floats(x)))
#define __LW_SMALL_FROM_FOUR(fp, format, From) \
  __LW_SMALL_FROM( \
      __nv_##fp##x4_##format, From, \
      __join(__lanewise::as_floats(x), {__lanewise::as_float(x.z), __lanewise::as_float(x.w)}))

// Constructors saturate, and so do conversions to integers.
#define __LW_SMALL_FLOAT_STRUCTS(fp, format) \
  struct __nv_##fp##_##format { \
    __nv_##fp##_storage_t __x; \
    __nv_##fp##_##format() = default; \
    __LW_SMALL_FROM_SCALAR(fp, format, float) \
    __LW_SMALL_FROM_SCALAR(fp, format, __half) \
    __LW_SMALL_FROM_SCALAR(fp, format, __nv_bfloat16) \
    template <class T, __lanewise::if_numbers<int, T> = 0> \
    __LW_SMALL_FROM_SCALAR(fp, format, T) \
    __LW_ANYWHERE explicit operator float() const { \
      return __lanewise::as_floats(__lanewise::format::decode(__x)).x; \
    } \
    __LW_ANYWHERE explicit operator __half() const { return __float2half(float(*this)); } \
    __LW_ANYWHERE explicit operator __nv_bfloat16() const { \
      return __float2bfloat16(float(*this)); \
    } \
    template <class T, __lanewise::if_numbers<int, T> = 0> \
    __LW_ANYWHERE explicit operator T() const { \
      return __lanewise::clamp_to<T>(float(*this)); \
    } \
  }; \
  struct __nv_##fp##x2_##format { \
    __nv_##fp##x2_storage_t __x; \
    __nv_##fp##x2_##format() = default; \
    __LW_SMALL_FROM_PAIR(fp, format, float2) \
    __LW_SMALL_FROM_PAIR(fp, format, double2) \
    __LW_SMALL_FROM_PAIR(fp, format, __half2) \
    __LW_SMALL_FROM_PAIR(fp, format, __nv_bfloat162) \
    __LW_ANYWHERE explicit operator float2() const { \
      return __lanewise::as_floats(__lanewise::format::decode(__x)); \
    } \
    __LW_ANYWHERE explicit operator __half2() const { return __float22half2_rn(float2(*this)); } \
    __LW_ANYWHERE explicit operator __nv_bfloat162() const { \
      return __float22bfloat162_rn(float2(*this)); \
    } \
  }; \
  struct __nv_##fp##x4_##format { \
    __nv_##fp##x4_storage_t __x; \
    __nv_##fp##x4_##format() = default; \
    __LW_SMALL_FROM_FOUR(fp, format, float4) \
    __LW_SMALL_FROM_FOUR(fp, format, double4) \
    __LW_SMALL_FROM_FOUR(fp, format, double4_16a) \
    __LW_SMALL_FROM_FOUR(fp, format, double4_32a) \
    __LW_ANYWHERE explicit __nv_##fp##x4_##format(__half2 low, __half2 high) \
        : __x(__join(__half22float2(low), __half22float2(high))) {} \
    __LW_ANYWHERE explicit __nv_##fp##x4_##format(__nv_bfloat162 low, __nv_bfloat162 high) \
        : __x(__join(__bfloat1622float2(low), __bfloat1622float2(high))) {} \
    __LW_ANYWHERE explicit operator float4() const { \
      const float2 low = __lanewise::as_floats(__lanewise::format::decode(__x)); \
      const float2 high = \
          __lanewise::as_floats(__lanewise::format::decode(__x >> 4 * sizeof __x)); \
      return {low.x, low.y, high.x, high.y}; \
    } \
    static __LW_ANYWHERE unsigned __join(float2 low, float2 high) { \
      return __lanewise::format::encode(low) | __lanewise::format::encode(high) << 4 * sizeof __x; \
    } \
  };
