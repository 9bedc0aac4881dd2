// 8-bit floats: E4M3, E5M2, and the scale factor E8M0.
#pragma once

#include <cuda_bf16.h>
#include <lanewise/small_float_structs.h>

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

__LW_SMALL_FLOAT_STRUCTS(fp8, e4m3)
__LW_SMALL_FLOAT_STRUCTS(fp8, e5m2)
__LW_SMALL_FLOAT_STRUCTS(fp8, e8m0)
