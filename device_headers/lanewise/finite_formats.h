// The arithmetic of the 4-bit and 6-bit floats, which have neither infinities nor NaN.
#pragma once

#include <lanewise/float8_formats.h>

namespace __lanewise {

// Encodes and decodes two numbers at a time, of which the first is in the lowest bits.
template <int exponent, int fraction>
struct finite_float {
  static constexpr int bias = (1 << (exponent - 1)) - 1;
  static constexpr unsigned sign = 1 << (exponent + fraction);
  static constexpr unsigned largest = sign - 1;
  static constexpr int spacing = exponent + fraction < 4 ? 4 : 8;

  static __LW_ANYWHERE unsigned short decode_one(unsigned code) {
    return half_of_code<bias, fraction>(code & sign, code & largest);
  }

  static __LW_ANYWHERE unsigned encode_one(float x, bool to_nearest) {
    const float size = __builtin_fabsf(x);
    unsigned code = min(nearest_code<bias, fraction>(size), largest);
    if (!to_nearest && as_float(__half_raw{decode_one(code)}) > size) --code;
    return x != x ? largest : code | (__builtin_bit_cast(int, x) < 0 ? sign : 0);
  }

  // CUDA defines only the rounding to nearest and toward zero.
  static __LW_ANYWHERE unsigned encode(float2 x, cudaRoundMode rounding = cudaRoundNearest) {
    const bool to_nearest = rounding == cudaRoundNearest;
    return encode_one(x.x, to_nearest) | encode_one(x.y, to_nearest) << spacing;
  }

  static __LW_ANYWHERE __half2_raw decode(unsigned codes) {
    return {decode_one(codes), decode_one(codes >> spacing)};
  }
};

using e2m1 = finite_float<2, 1>;
using e2m3 = finite_float<2, 3>;
using e3m2 = finite_float<3, 2>;

}  // namespace __lanewise

#define __LW_TO_FINITE(fp, in_format, one, One, two, Two) \
  __LW_ANYWHERE __nv_##fp##x2_storage_t __nv_cvt_##two##_to_##fp##x2( \
      Two x, [[maybe_unused]] __nv_##fp##_interpretation_t format, cudaRoundMode rounding) { \
    return in_format(encode(__lanewise::as_floats(x), rounding)); \
  } \
  __LW_ANYWHERE __nv_##fp##_storage_t __nv_cvt_##one##_to_##fp( \
      One x, __nv_##fp##_interpretation_t format, cudaRoundMode rounding) { \
    return __nv_cvt_float2_to_##fp##x2({__lanewise::as_float(x), 0}, format, rounding); \
  }

// The __nv_cvt_ functions. `in_format` makes a call in the struct that `format` chooses.
#define __LW_FINITE_CONVERSIONS(fp, in_format) \
  __LW_TO_FINITE(fp, in_format, float, float, float2, float2) \
  __LW_TO_FINITE(fp, in_format, double, double, double2, double2) \
  __LW_TO_FINITE(fp, in_format, halfraw, __half_raw, halfraw2, __half2_raw) \
  __LW_TO_FINITE(fp, in_format, bfloat16raw, __nv_bfloat16_raw, bfloat16raw2, __nv_bfloat162_raw) \
  __LW_ANYWHERE __half2_raw __nv_cvt_##fp##x2_to_halfraw2( \
      __nv_##fp##x2_storage_t x, [[maybe_unused]] __nv_##fp##_interpretation_t format) { \
    return in_format(decode(x)); \
  } \
  __LW_ANYWHERE __half_raw __nv_cvt_##fp##_to_halfraw(__nv_##fp##_storage_t x, \
                                                      __nv_##fp##_interpretation_t format) { \
    return {__nv_cvt_##fp##x2_to_halfraw2(x, format).x}; \
  }
