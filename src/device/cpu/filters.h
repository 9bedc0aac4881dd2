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

LANEWISE_FLAT float float_power_of_two(Int32 exponent) {
  return from_bits(static_cast<UInt32>(exponent + 127) << 23);
}

LANEWISE_FLAT int kept_bits(bool are_halves) { return (are_halves ? 10 : 23) + 4; }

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

LANEWISE_FLAT UInt32 largest_exponent(const UInt32* values, const Int32* weights, int count) {
  UInt32 largest = 0;
#pragma unroll
  for (int i = 0; i < count; ++i) {
    largest = at_least(largest, select(weights[i] != 0, values[i] & exponent_bits, 0U));
  }
  return largest >> 23;
}

// Up to four values are cut to the kept bits after the leading one of the largest that has a
// weight. What is not finite counts as 0.
template <int count>
LANEWISE_FLAT Aligned add_aligned(const UInt32* given, const Int32* weights, bool are_halves) {
  const int kept = kept_bits(are_halves);
  Int32 exponent =
      at_least<Int32>(largest_exponent(given, weights, count), are_halves ? 113 : 1) - 127;
  Int32 lift = 0;
  float values[count];
#pragma unroll
  for (int i = 0; i < count; ++i) values[i] = from_bits(select(weights[i] != 0, given[i], 0U));
  if (rarely(any(exponent < -64, exponent > 64))) {  // the steps below would leave a float's range
    lift = select(exponent < 0, 64, -64);
#pragma unroll
    for (float& value : values) {
      value = select(is_finite(value), from_bits(flush_denormal(to_bits(value))), 0.0F) *
              float_power_of_two(lift);
    }
  }
  // The sum has up to 37 bits. Integers give the low 32 of them, and floats the high ones.
  const float to_units = float_power_of_two(kept - exponent - lift);
  UInt32 low = 0;
  float roughly = 0;
#pragma unroll
  for (int i = 0; i < count; ++i) {
    low += static_cast<UInt32>(static_cast<Int32>(values[i] * to_units)) * weights[i];
    roughly = fma<float>(values[i] * to_units, weights[i], roughly);
  }
  if (are_halves) return {static_cast<double>(static_cast<Int32>(low)), exponent};
  const auto high = static_cast<Int32>(roughly * 0x1p-16F);
  return {fma<double>(high, 0x1p16, static_cast<Int32>(low - (UInt32(high) << 16))), exponent};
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

// Infinities and NaNs count even where their weight was rounded to 0, and a zero is negative only
// if all the values are.
template <int count>
LANEWISE_FLAT UInt32 settle_special(UInt32 result, const UInt32* values) {
  bool are_negative_zeros = true;
  float unbounded = 0;
#pragma unroll
  for (int i = 0; i < count; ++i) {
    are_negative_zeros = all(are_negative_zeros, flush_denormal(values[i]) == sign_bit);
    unbounded += select(is_finite(from_bits(values[i])), 0.0F, from_bits(values[i]));
  }
  return select(unbounded == 0, select(are_negative_zeros, sign_bit, flush_denormal(result)),
                to_bits(unbounded));
}

// The result has the texels' own precision, and ties go away from zero.
template <int count>
LANEWISE_FLAT float blend_floats(const UInt32* channels, const Int32* weights, bool are_halves) {
  UInt32 values[count];
  float plain_sum = 0;
#pragma unroll
  for (int i = 0; i < count; ++i) {
    values[i] = are_halves ? widen_half(channels[i]) : channels[i];
    plain_sum += from_bits(values[i]);
  }
  Aligned total = add_aligned<count == 2 ? 2 : 4>(values, weights, are_halves);
  if constexpr (count == 8)
    total = join_slices(total, add_aligned<4>(values + 4, weights + 4, are_halves));
  constexpr double past_ties = 1 + 0x1p-48;
  const double exact =
      total.sum * past_ties * power_of_two(total.exponent - kept_bits(are_halves) - weight_bits);
  const auto result = static_cast<float>(are_halves ? round_to_half(exact) : exact);
  if (rarely(any(!is_finite(plain_sum), abs(result) < __FLT_MIN__))) {
    return from_bits(settle_special<count>(to_bits(result), values));
  }
  return result;
}

template <int count>
LANEWISE_FLAT UInt32 blend(const UInt32* channels, const Int32* weights, TextureFormat format) {
  return to_bits(format.normalized_read
                     ? blend_integers<count>(channels, weights, format)
                     : blend_floats<count>(channels, weights, format.log_channel_bytes == 1));
}

}  // namespace lanewise::texture
