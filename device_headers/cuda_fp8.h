// 8-bit floats: E4M3, E5M2, and the scale factor E8M0.
#pragma once

#include <cuda_bf16.h>
#include <lanewise/float8_formats.h>

#define __CUDA_FP8_TYPES_EXIST__

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8x2_storage_t = unsigned short;
using __nv_fp8x4_storage_t = unsigned;

enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

// The GPU converts two numbers at once, so one alone is half of a pair.
#define __LW_TO_FP8(one, One, two, two_as_scales, Two) \
  __LW_ANYWHERE __nv_fp8x2_storage_t __nv_cvt_##two##_to_fp8x2(Two x, __nv_saturation_t saturate, \
                                                               __nv_fp8_interpretation_t format) { \
    const float2 both = __lanewise::as_floats(x); \
    return format == __NV_E4M3 ? __lanewise::e4m3::encode(both, saturate) \
                               : __lanewise::e5m2::encode(both, saturate); \
  } \
  __LW_ANYWHERE __nv_fp8_storage_t __nv_cvt_##one##_to_fp8(One x, __nv_saturation_t saturate, \
                                                           __nv_fp8_interpretation_t format) { \
    return __nv_cvt_float2_to_fp8x2({__lanewise::as_float(x), 0}, saturate, format); \
  } \
  __LW_ANYWHERE __nv_fp8x2_storage_t __nv_cvt_##two_as_scales##_to_e8m0x2( \
      Two x, __nv_saturation_t saturate, cudaRoundMode rounding) { \
    return __lanewise::e8m0::encode(__lanewise::as_floats(x), saturate, rounding); \
  } \
  __LW_ANYWHERE __nv_fp8_storage_t __nv_cvt_##one##_to_e8m0(One x, __nv_saturation_t saturate, \
                                                            cudaRoundMode rounding) { \
    return __nv_cvt_float2_to_e8m0x2({__lanewise::as_float(x), 0}, saturate, rounding); \
  }

__LW_TO_FP8(float, float, float2, float2, float2)
__LW_TO_FP8(double, double, double2, double2, double2)
__LW_TO_FP8(halfraw, __half_raw, halfraw2, half2raw, __half2_raw)
__LW_TO_FP8(bfloat16raw, __nv_bfloat16_raw, bfloat16raw2, bfloat162raw, __nv_bfloat162_raw)

__LW_ANYWHERE __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x,
                                                     __nv_fp8_interpretation_t format) {
  return format == __NV_E4M3 ? __lanewise::e4m3::decode(x) : __lanewise::e5m2::decode(x);
}
__LW_ANYWHERE __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x,
                                                 __nv_fp8_interpretation_t format) {
  return {__nv_cvt_fp8x2_to_halfraw2(x, format).x};
}
__LW_ANYWHERE __nv_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(__nv_fp8x2_storage_t x) {
  return __lanewise::e8m0::decode(x);
}
__LW_ANYWHERE __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(__nv_fp8_storage_t x) {
  return {__nv_cvt_e8m0x2_to_bf162raw(x).x};
}

#define __LW_FP8_FROM(Struct, From, bits) \
  __LW_ANYWHERE explicit Struct(From x) : __x(bits) {}
#define __LW_FP8_FROM_SCALAR(format, From) \
  __LW_FP8_FROM(__nv_fp8_##format, From, __lanewise::format::encode({__lanewise::as_float(x), 0}))
#define __LW_FP8_FROM_PAIR(format, From) \
  __LW_FP8_FROM(__nv_fp8x2_##format, From, __lanewise::format::encode(__lanewise::as_floats(x)))
#define __LW_FP8_FROM_FOUR(format, From) \
  __LW_FP8_FROM( \
      __nv_fp8x4_##format, From, \
      __join(__lanewise::as_floats(x), {__lanewise::as_float(x.z), __lanewise::as_float(x.w)}))

// Constructors saturate, and so do conversions to integers.
#define __LW_FP8_STRUCTS(format) \
  struct __nv_fp8_##format { \
    __nv_fp8_storage_t __x; \
    __nv_fp8_##format() = default; \
    __LW_FP8_FROM_SCALAR(format, float) \
    __LW_FP8_FROM_SCALAR(format, __half) \
    __LW_FP8_FROM_SCALAR(format, __nv_bfloat16) \
    template <class T, __lanewise::if_numbers<int, T> = 0> \
    __LW_FP8_FROM_SCALAR(format, T) \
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
  struct __nv_fp8x2_##format { \
    __nv_fp8x2_storage_t __x; \
    __nv_fp8x2_##format() = default; \
    __LW_FP8_FROM_PAIR(format, float2) \
    __LW_FP8_FROM_PAIR(format, double2) \
    __LW_FP8_FROM_PAIR(format, __half2) \
    __LW_FP8_FROM_PAIR(format, __nv_bfloat162) \
    __LW_ANYWHERE explicit operator float2() const { \
      return __lanewise::as_floats(__lanewise::format::decode(__x)); \
    } \
    __LW_ANYWHERE explicit operator __half2() const { return __float22half2_rn(float2(*this)); } \
    __LW_ANYWHERE explicit operator __nv_bfloat162() const { \
      return __float22bfloat162_rn(float2(*this)); \
    } \
  }; \
  struct __nv_fp8x4_##format { \
    __nv_fp8x4_storage_t __x; \
    __nv_fp8x4_##format() = default; \
    __LW_FP8_FROM_FOUR(format, float4) \
    __LW_FP8_FROM_FOUR(format, double4) \
    __LW_FP8_FROM_FOUR(format, double4_16a) \
    __LW_FP8_FROM_FOUR(format, double4_32a) \
    __LW_ANYWHERE explicit __nv_fp8x4_##format(__half2 low, __half2 high) \
        : __x(__join(__half22float2(low), __half22float2(high))) {} \
    __LW_ANYWHERE explicit __nv_fp8x4_##format(__nv_bfloat162 low, __nv_bfloat162 high) \
        : __x(__join(__bfloat1622float2(low), __bfloat1622float2(high))) {} \
    __LW_ANYWHERE explicit operator float4() const { \
      const float2 low = __lanewise::as_floats(__lanewise::format::decode(__x)); \
      const float2 high = __lanewise::as_floats(__lanewise::format::decode(__x >> 16)); \
      return {low.x, low.y, high.x, high.y}; \
    } \
    static __LW_ANYWHERE unsigned __join(float2 low, float2 high) { \
      return __lanewise::format::encode(low) | __lanewise::format::encode(high) << 16; \
    } \
  };

__LW_FP8_STRUCTS(e4m3)
__LW_FP8_STRUCTS(e5m2)
__LW_FP8_STRUCTS(e8m0)
