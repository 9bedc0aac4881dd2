#pragma once

#include "numbers.h"

namespace lanewise::math {

constexpr double log2_e = 1.4426950408889634;
constexpr Wide<double> log_two{0.6931471805599453, 2.3190468138462996e-17};

// 2^r for |r| <= 1/2, within 2 ULP.
inline float reduced_exp2(float r) {
  return polynomial(r, 1.0f, 0.6931468f, 0.24022238f, 0.055508964f, 0.009671724f, 0.001322442f);
}

// 2^n in one factor, from `n + normal_rounder`. The result must be a normal number.
template <class T>
constexpr T normal_rounder = rounder<T> + (is_float<T> ? 127 : 1023);

template <class T>
T normal_power_of_two(T rounded) {
  return from_bits(to_bits(rounded) << (is_float<T> ? 23 : 52));
}

// value * 2^n, from `n + scaling_rounder`. Two factors reach past both ends of the type's range,
// so overflow and gradual underflow need no cases of their own.
template <class T>
constexpr T scaling_rounder = rounder<T> + 2 * (is_float<T> ? 127 : 1023);

template <class T>
T scale(T value, T rounded) {
  constexpr int shift = is_float<T> ? 23 : 52;
  const auto half = (to_bits(rounded) >> 1) << shift;
  return value * from_bits(half) * from_bits((to_bits(rounded) << shift) - half);
}

// (e^r - 1 - r) / r^2 for |r| <= log(2) / 2.
inline double exp_tail(double r) {
  return polynomial(r, 0.5000000000000012, 0.166666666666667, 0.041666666666518845,
                    0.00833333333330726, 0.0013888888946268032, 0.0001984126991722437,
                    2.4801490614084886e-05, 2.755721645899216e-06, 2.7631066721757227e-07,
                    2.5117808628408207e-08);
}

// e^x * 2^exponent within 1 ULP, for a small exponent.
inline double scaled_exp(double x, int exponent) {
  x = clamp(x, -1000.0, 1000.0);
  const double rounded = fma(x, log2_e, scaling_rounder<double> + exponent);
  const double n = rounded - (scaling_rounder<double> + exponent);
  const double high = fma(n, -log_two.high, x);
  const double low = n * -log_two.low;
  const double r = high + low;
  return scale(1.0 + (high + fma(r * r, exp_tail(r), low)), rounded);
}

inline double exp(double x) { return scaled_exp(x, 0); }

// x = n log(2) + r, with e^r = 1 + lead + odd + even. The lead is exact, and the other two are the
// small rests of sinh(r) and cosh(r).
template <class T>
struct ExpParts {
  T n, lead, odd, even;
};

template <class T>
ExpParts<T> exp_parts(T x) {
  constexpr T high = log_two.high;
  constexpr T low = (log_two.high - high) + log_two.low;
  const T n = fma(x, T(log2_e), rounder<T>) - rounder<T>;
  const T lead = fma(n, -high, x);
  const T rest = n * -low;
  const T square = lead * lead;
  const auto series = [&](auto... factorials) {
    return polynomial(square, T(1.0 / factorials)...);
  };
  const T for_odd =
      is_float<T> ? series(6, 120, 5040) : series(6, 120, 5040, 362880, 39916800, 6227020800);
  const T for_even =
      is_float<T> ? series(2, 24, 720) : series(2, 24, 720, 40320, 3628800, 479001600);
  const T odd = lead * square * for_odd;
  const T even = fma(square, for_even, rest * (lead + odd));
  return {n, lead, odd + fma(rest, even, rest), even};
}

template <class T>
bool exp_nears_overflow(T x) {
  return rarely(x > (is_float<T> ? T(88) : T(709)));
}

inline float exp2(float x) {
  x = clamp(x, -180.0f, 180.0f);
  const float rounded = x + scaling_rounder<float>;
  return scale(reduced_exp2(x - (rounded - scaling_rounder<float>)), rounded);
}

}  // namespace lanewise::math
