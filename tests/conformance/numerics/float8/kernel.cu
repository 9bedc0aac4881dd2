// 8-bit floats: every code widened, and narrowing around every tie, limit and special value.

#include <cuda_fp8.h>

#include "../../scramble.h"

template <class Fp8, class Pair, class Four>
__device__ void convert(int code, unsigned short* halves, float* floats, long long* integers,
                        unsigned* packed) {
  Fp8 x;
  x.__x = code;
  const __half as_half = __half(x);
  const __nv_bfloat16 as_bfloat = __nv_bfloat16(x);
  halves[0] = __hisnan(as_half) ? 1 : __half_as_ushort(as_half);
  halves[1] = __hisnan(as_bfloat) ? 1 : __bfloat16_as_ushort(as_bfloat);
  Four four;
  four.__x = scramble(code);
  const float4 wide = float4(four);
  *(float4*)floats = {float(x), wide.y, wide.z, wide.w};
  integers[0] = (signed char)x + 1000 * (unsigned char)x + 1000000 * bool(x);
  integers[1] = short(x) + 100000ll * (unsigned short)x;
  integers[2] = int(x) + (long long)unsigned(x);
  integers[3] = (long long)x;

  const float y = scrambled_float(code) * (code + 1) * 4;
  packed[0] = Four(float4{y, y / 64, y * 100, -y / 4096}).__x;
  packed[1] = Pair(__floats2half2_rn(y, 1 / y)).__x | Pair(double2{y / 3.0, y * 1e40}).__x << 16;
  packed[2] = Fp8((code - 100) * 3).__x | Fp8(1ull << code / 4).__x << 8 |
              Fp8(__float2bfloat16(y)).__x << 16 | Fp8(y).__x << 24;
}

__global__ void structs(unsigned short (*halves)[3][2], float (*floats)[3][4],
                        long long (*integers)[3][4], unsigned (*packed)[3][3]) {
  const int i = thread_number();
#define CONVERT(k, format)                                              \
  convert<__nv_fp8_##format, __nv_fp8x2_##format, __nv_fp8x4_##format>( \
      i, halves[i][k], floats[i][k], integers[i][k], packed[i][k])
  CONVERT(0, e4m3);
  CONVERT(1, e5m2);
  CONVERT(2, e8m0);
}

// Each sign and four bits of fraction, with the exponents near the formats' range and the extreme
// ones; exactly there, and just below and above.
__global__ void narrow(unsigned char (*out)[3][12]) {
  const int i = thread_number(), place = i / 32;
  const unsigned exponent = place < 2 ? place : place < 38 ? 106 + place : 216 + place;
  const unsigned bits = i % 2 << 31 | exponent << 23 | i / 2 % 16 << 19;
  for (int step = 0; step < 3; ++step) {
    const float x = __uint_as_float(bits + step - 1);
    const double y = __uint_as_float(bits) * (1 + (step - 1) * 0x1p-40);
    unsigned char* to = out[i][step];
    for (int mode = 0; mode < 4; ++mode) {
      const __nv_saturation_t saturate = mode % 2 ? __NV_SATFINITE : __NV_NOSAT;
      const __nv_fp8_interpretation_t format = mode / 2 ? __NV_E5M2 : __NV_E4M3;
      to[mode] = __nv_cvt_float_to_fp8(x, saturate, format);
      to[4 + mode] = y != y ? 0 : __nv_cvt_double_to_fp8(y, saturate, format);
      to[8 + mode] =
          __nv_cvt_float_to_e8m0(x, saturate, mode / 2 ? cudaRoundPosInf : cudaRoundZero);
    }
  }
}
