#pragma once

// From stored channels to a fetch's result. The arithmetic is that of an H100's texture units, as
// fitted to its results: tests/conformance/textures holds some, and tests/texture compares more.

#include "coordinates.h"

namespace lanewise::texture {

constexpr UInt32 sign_bit = 0x80000000;
constexpr UInt32 exponent_bits = 0x7f800000;

LANEWISE_FLAT UInt32 widen_half(UInt32 half) {
  return to_bits(
      static_cast<float>(__builtin_bit_cast(_Float16, static_cast<unsigned short>(half))));
}

LANEWISE_FLAT UInt32 flush_denormal(UInt32 bits) {
  return select((bits & exponent_bits) == 0, bits & sign_bit, bits);
}

LANEWISE_FLAT double power_of_two(Int32 exponent) {
  return from_bits(static_cast<UInt64>(exponent + 1023) << 52);
}

LANEWISE_FLAT float to_fraction(Int32 value, int bits, bool is_signed) {
  const Int32 most = (1 << (bits - is_signed)) - 1;
  return static_cast<float>(is_signed ? at_least(value, -most) : value) / static_cast<float>(most);
}

// Without filtering.
LANEWISE_FLAT UInt32 convert(UInt32 channel, TextureFormat format) {
  if (format.normalized_read) {
    return to_bits(to_fraction(channel, 8 << format.log_channel_bytes,
                               format.number == Number::signed_integer));
  }
  const bool is_half = format.number == Number::floating && format.log_channel_bytes == 1;
  return is_half ? widen_half(channel) : channel;
}

// Integers are summed exactly, and the sum is rounded to a fraction of 16 bits.
template <int count>
LANEWISE_FLAT float blend_integers(const UInt32* channels, const Int32* weights,
                                   TextureFormat format) {
  Int32 sum = 0;
#pragma unroll
  for (int i = 0; i < count; ++i) sum += static_cast<Int32>(channels[i]) * weights[i];
  const bool is_signed = format.number == Number::signed_integer;
  if (format.log_channel_bytes == 1) return to_fraction((sum + 128) >> 8, 16, is_signed);
  return to_fraction(sum + (is_signed ? (257 * (sum >> 4) + 1024) >> 11 : (sum + 128) >> 8), 16,
                     is_signed);
}

// sum * 2^(exponent - kept bits - weight_bits)
struct Aligned {
  double sum;
  Int32 exponent;
};

// Up to four values are cut to `kept` bits after the leading one of the largest that has a weight.
template <int count>
LANEWISE_FLAT Aligned add_aligned(const UInt32* values, const Int32* weights, int kept,
                                  Int32 least_exponent) {
  UInt32 largest = UInt32(least_exponent + 127) << 23;
#pragma unroll
  for (int i = 0; i < count; ++i) {
    largest = at_least(largest, select(weights[i] != 0, values[i] & exponent_bits, 0U));
  }
  Aligned result{0, static_cast<Int32>(largest >> 23) - 127};
  const double to_units = power_of_two(kept - result.exponent);
#pragma unroll
  for (int i = 0; i < count; ++i) {
    result.sum = fma<double>(trunc(from_bits(values[i]) * to_units), weights[i], result.sum);
  }
  return result;
}

// The two slices of a volume meet at an exponent that is a multiple of four, and are rounded down.
LANEWISE_FLAT Aligned join_slices(Aligned near, Aligned far) {
  const Int32 common = ((at_least(near.exponent, far.exponent) + 3) & ~3) - 3;
  const auto shifted = [&](Aligned part) {
    return __builtin_elementwise_floor(part.sum * power_of_two(part.exponent - common));
  };
  return {shifted(near) + shifted(far), common};
}

LANEWISE_FLAT double round_to_half(double value) {
  const UInt64 exponent = to_bits(at_least(abs(value), 0x1p-14)) >> 52;
  const double rounder = 1.5 * from_bits((exponent + 52 - 10) << 52);
  return copysign(value + rounder - rounder, value);
}

// The result has the texels' own precision, and ties go away from zero.
template <int count>
LANEWISE_FLAT float blend_floats(const UInt32* channels, const Int32* weights, bool are_halves) {
  UInt32 values[count];
  Int32 highest = __INT_MAX__ + 1U;  // stays so only if all are -0
  float poison = 0;
#pragma unroll
  for (int i = 0; i < count; ++i) {
    values[i] = are_halves ? widen_half(channels[i]) : flush_denormal(channels[i]);
    highest = at_least(highest, static_cast<Int32>(values[i]));
    poison = fma(from_bits(values[i]), 0x1p-4F, poison);  // finite unless one of them is not
  }
  const int kept = (are_halves ? 10 : 23) + 4;
  const Int32 least_exponent = are_halves ? -14 : -126;
  Aligned total = add_aligned<count == 2 ? 2 : 4>(values, weights, kept, least_exponent);
  if constexpr (count == 8) {
    total = join_slices(total, add_aligned<4>(values + 4, weights + 4, kept, least_exponent));
  }
  constexpr double past_ties = 1 + 0x1p-48;
  const double exact = total.sum * past_ties * power_of_two(total.exponent - kept - weight_bits);
  const UInt32 rounded = are_halves ? to_bits(static_cast<float>(round_to_half(exact)))
                                    : flush_denormal(to_bits(static_cast<float>(exact)));
  return select(is_finite(poison),
                from_bits(select(UInt32(highest) == sign_bit, sign_bit, rounded)), poison);
}

template <int count>
LANEWISE_FLAT UInt32 blend(const UInt32* channels, const Int32* weights, TextureFormat format) {
  return to_bits(format.normalized_read
                     ? blend_integers<count>(channels, weights, format)
                     : blend_floats<count>(channels, weights, format.log_channel_bytes == 1));
}

}  // namespace lanewise::texture
