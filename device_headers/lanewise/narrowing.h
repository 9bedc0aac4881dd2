// Rounding to a 16-bit floating-point format. The formats' own headers give the public names.
#pragma once

namespace __lanewise {

// Cuts an integer to a float's 24 bits, setting the last if any below it was. Rounding that again,
// to fewer bits and in any direction, gives what rounding the integer would.
template <class Integer>
__LW_ANYWHERE constexpr float round_to_odd(Integer x) {
  using Unsigned = make_unsigned<decltype(x + 0)>;
  const Unsigned size = x < 0 ? -Unsigned(x) : Unsigned(x);
  const Unsigned lost = ~Unsigned(0) >> __builtin_clzg(size | 1) >> 24;
  const float cut = float((size | ((size & lost) + lost)) & ~lost);
  return x < 0 ? -cut : cut;
}

// To nearest. Integers that a float cannot hold are infinite as halves.
template <class Native, class T>
__LW_ANYWHERE constexpr Native narrow(T x) {
  if constexpr (__is_floating_point(T)) {
    return Native(x);
  } else if constexpr (__is_same(Native, __bf16) && sizeof(T) > 2) {
    return Native(round_to_odd(x));
  } else {
    return Native(float(x));
  }
}

// Unlike a float, a narrow format saturates when it is cast to an integer of under 32 bits.
template <class T>
constexpr bool is_short_integer = __is_integral(T) && !__is_same(T, bool) && sizeof(T) < 4;

template <class T>
__LW_ANYWHERE T clamp_to(float x) {
  if constexpr (is_short_integer<T>) {
    return saturate<T>(int(x));
  } else {
    return T(x);
  }
}

// Whether a number within two ulps of `x` might round to another value than `x` does.
template <class Native>
__LW_ANYWHERE bool is_hard_to_round(float x) {
  __LW_AS_WRITTEN
  const Native below = x * (1 - 0x3p-23f), above = x * (1 + 0x3p-23f);
  return __builtin_bit_cast(short, below) != __builtin_bit_cast(short, above);
}

// Up, toward zero or down, as `direction` is 1, 0 or -1: the nearest value, or its neighbour.
template <class Native>
__LW_ANYWHERE Native narrow_toward(float x, int direction) {
  const Native nearest = Native(x);
  if (float(nearest) == x || isnan(x)) return nearest;
  const bool went_outward = fabsf(float(nearest)) > fabsf(x);
  const bool must_go_outward = direction == (signbit(x) ? -1 : 1);
  const short bits = __builtin_bit_cast(short, nearest) + must_go_outward - went_outward;
  return __builtin_bit_cast(Native, bits);
}

}  // namespace __lanewise
