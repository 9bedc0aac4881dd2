// Stand-ins for the NVVM intrinsics that are plain arithmetic.

#include "numbers.h"

namespace lanewise::math {
namespace {

// Saturates. A NaN gives 0 from float to 32 bits, and otherwise the top bit alone.
template <class Integer, class T>
Integer truncate(T x) {
  constexpr bool is_signed = Integer(-1) < 0;
  constexpr auto top_bit = static_cast<Integer>(1ULL << (8 * sizeof(Integer) - 1));
  constexpr Integer lowest = is_signed ? top_bit : 0;
  constexpr T past_the_range = is_signed ? -T(top_bit) : 2 * T(top_bit);
  constexpr Integer for_nan = is_float<T> && sizeof(Integer) == 4 ? 0 : top_bit;

  const T raised = select(x > T(lowest), x, T(lowest));
  const Integer result = raised < past_the_range ? static_cast<Integer>(raised) : ~lowest;
  return select(is_nan(x), for_nan, result);
}

template <class Byte, class Word>
Word dot_product(Word a, Word b, Word sum) {
  UInt32 total = sum;
#pragma unroll
  for (int shift = 0; shift < 32; shift += 8) {
    total += static_cast<Byte>(a >> shift) * static_cast<Byte>(b >> shift);
  }
  return total;
}

}  // namespace

extern "C" {

Int32 nvvm_f2i_rz(float x) { return truncate<Int32>(x); }
UInt32 nvvm_f2ui_rz(float x) { return truncate<UInt32>(x); }
Int64 nvvm_f2ll_rz(float x) { return truncate<Int64>(x); }
UInt64 nvvm_f2ull_rz(float x) { return truncate<UInt64>(x); }
Int32 nvvm_d2i_rz(double x) { return truncate<Int32>(x); }
UInt32 nvvm_d2ui_rz(double x) { return truncate<UInt32>(x); }
Int64 nvvm_d2ll_rz(double x) { return truncate<Int64>(x); }
UInt64 nvvm_d2ull_rz(double x) { return truncate<UInt64>(x); }

float nvvm_sqrt_approx_f(float x) { return sqrt(x); }
float nvvm_saturate_f(float x) { return at_most(select(x > 0, x, 0.0f), 1.0f); }

// To 10 bits, with ties away from zero. A NaN is only cut.
UInt32 nvvm_f2tf32_rna(float x) {
  const auto bits = __builtin_bit_cast(UInt32, x);
  return select(is_nan(x), bits, bits + 0x1000) & 0xffffe000;
}

Int32 nvvm_idp4a_s_s(Int32 a, Int32 b, Int32 sum) { return dot_product<signed char>(a, b, sum); }
UInt32 nvvm_idp4a_u_u(UInt32 a, UInt32 b, UInt32 sum) {
  return dot_product<unsigned char>(a, b, sum);
}

// Each nibble of the selector picks one of the eight bytes, or with its top bit that byte's sign.
UInt32 nvvm_prmt(UInt32 low, UInt32 high, UInt32 selector) {
  UInt32 result = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const UInt32 nibble = selector >> (4 * i);
    const UInt32 word = select((nibble & 4) != 0, high, low);
    const auto byte = static_cast<signed char>(word >> (8 * (nibble & 3)));
    result |= (select<UInt32>((nibble & 8) != 0, byte >> 7, byte) & 0xff) << (8 * i);
  }
  return result;
}
}

}  // namespace lanewise::math
