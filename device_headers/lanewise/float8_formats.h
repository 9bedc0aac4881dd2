// The arithmetic of the 8-bit floats. Each format encodes and decodes two numbers at a time, the
// first in the low byte. cuda_fp8.h gives the public names.
#pragma once

#ifndef __CUDA__
#include <lanewise/small_float_host.h>
#endif

enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };

namespace __lanewise {

// Exactly, or else rounded to odd, which a second rounding to fewer bits cannot tell from exact.
template <class T>
__LW_ANYWHERE float as_float(T x) {
  if constexpr (T(0.5) == 0 || T(2) == T(1)) {  // an integer
    return round_to_odd(x + 0);
  } else if constexpr (sizeof(T) == 4) {
    return x;
  } else {
    constexpr size_t lost = (1 << 29) - 1;
    const size_t bits = __builtin_bit_cast(size_t, double(x));
    return float(__builtin_bit_cast(double, (bits | ((bits & lost) + lost)) & ~lost));
  }
}
__LW_ANYWHERE float as_float(__half x) { return __half2float(x); }
__LW_ANYWHERE float as_float(__nv_bfloat16 x) { return __bfloat162float(x); }
__LW_ANYWHERE float as_float(__half_raw x) { return __half2float(x); }
__LW_ANYWHERE float as_float(__nv_bfloat16_raw x) { return __bfloat162float(x); }

template <class Pair>
__LW_ANYWHERE float2 as_floats(Pair x) {
  return {as_float(x.x), as_float(x.y)};
}
__LW_ANYWHERE float2 as_floats(__half2_raw x) { return __half22float2(x); }
__LW_ANYWHERE float2 as_floats(__nv_bfloat162_raw x) { return __bfloat1622float2(x); }

// The exponent and fraction of the number that is nearest to `size`, in a format with no upper
// limit.
template <int bias, int fraction>
__LW_ANYWHERE unsigned nearest_code(float size) {
  __LW_AS_WRITTEN
  constexpr int lost = 23 - fraction;
  constexpr float least_normal = 1.0f / (1 << (bias - 1));
  // Adding this leaves a denormal's bits at the end of the sum.
  constexpr float shifter = least_normal * (1 << lost);
  const unsigned bits = __builtin_bit_cast(unsigned, size);
  const unsigned tiny = __builtin_bit_cast(unsigned, size + shifter) & 0xff;
  const unsigned normal =
      (bits - ((127 - bias) << 23) + (1 << (lost - 1)) - 1 + (bits >> lost & 1)) >> lost;
  return size < least_normal ? tiny : normal;
}

// The bits of the half that has the same sign, exponent and fraction.
template <int bias, int fraction>
__LW_ANYWHERE unsigned short half_of_code(bool is_negative, unsigned code) {
  // Moved to a half's places, the fields lack only the difference of the biases.
  const __half small = __ushort_as_half(is_negative << 15 | code << (10 - fraction));
  return __half_as_ushort(__float2half(__half2float(small) * (1 << (15 - bias))));
}

// A sign, an exponent and `fraction` bits. Only the format with two of those has infinities.
template <int fraction>
struct float8 {
  static constexpr int bias = (1 << (6 - fraction)) - 1;
  static constexpr unsigned largest = fraction == 3 ? 0x7e : 0x7b;

  static __LW_ANYWHERE unsigned encode_one(float x, bool saturates) {
    const unsigned code =
        min(nearest_code<bias, fraction>(__builtin_fabsf(x)), largest + !saturates);
    const unsigned sign = __builtin_bit_cast(unsigned, x) >> 24 & 0x80;
    return x != x ? 0x7f : code | sign;
  }

  static __LW_ANYWHERE unsigned short decode_one(unsigned code) {
    if ((code & 0x7f) > (fraction == 3 ? 0x7e : 0x7c)) return 0x7fff;
    if constexpr (fraction == 2) return code << 8;
    return half_of_code<bias, fraction>(code & 0x80, code & 0x7f);
  }

  static __LW_ANYWHERE unsigned encode(float2 x, bool saturates = true) {
#if __CUDA_ARCH__ >= 890
    if (saturates) {
      unsigned short both;
      if constexpr (fraction == 3) {
        asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(both) : "f"(x.y), "f"(x.x));
      } else {
        asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(both) : "f"(x.y), "f"(x.x));
      }
      return both;
    }
#endif
    return encode_one(x.x, saturates) | encode_one(x.y, saturates) << 8;
  }

  static __LW_ANYWHERE __half2_raw decode(unsigned short codes) {
#if __CUDA_ARCH__ >= 890
    unsigned both;
    if constexpr (fraction == 3) {
      asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(both) : "h"(codes));
    } else {
      asm("cvt.rn.f16x2.e5m2x2 %0, %1;" : "=r"(both) : "h"(codes));
    }
    return __builtin_bit_cast(__half2_raw, both);
#else
    return {decode_one(codes & 0xff), decode_one(codes >> 8)};
#endif
  }
};

using e4m3 = float8<3>;
using e5m2 = float8<2>;

// The powers of two from 2^-127 to 2^127, and NaN. A number's sign is dropped.
struct e8m0 {
  static __LW_ANYWHERE unsigned encode_one(float x, bool saturates, bool rounds_up) {
    const unsigned bits = __builtin_bit_cast(unsigned, x) & 0x7fffffff;
    const unsigned code = (bits + (rounds_up && bits > 0x400000 ? 0x7fffff : 0)) >> 23;
    return x != x ? 0xff : min(code, 0xffu - saturates);
  }

  static __LW_ANYWHERE unsigned short decode_one(unsigned code) {
    return code == 0xff ? 0x7fff : max(code << 7, 0x40u);
  }

  static __LW_ANYWHERE unsigned encode(float2 x, bool saturates = true,
                                       cudaRoundMode rounding = cudaRoundPosInf) {
    const bool up = rounding == cudaRoundPosInf;
    return encode_one(x.x, saturates, up) | encode_one(x.y, saturates, up) << 8;
  }

  static __LW_ANYWHERE __nv_bfloat162_raw decode(unsigned short codes) {
    return {decode_one(codes & 0xff), decode_one(codes >> 8)};
  }
};

}  // namespace __lanewise
