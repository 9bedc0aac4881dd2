#pragma once

#include "numbers.h"

namespace lanewise::math {

// x = 2^exponent (1 + fraction), with 1 + fraction between the roots of 1/2 and 2.
template <class T>
struct Decomposed {
  T exponent, fraction;
};

// Both parts are finite but meaningless unless x is positive and finite.
inline Decomposed<float> decompose(float x) {
  constexpr UInt32 root_half = 0x3f3504f3;
  const bool is_denormal = x < 0x1p-126f;
  const UInt32 bits = to_bits(select(is_denormal, x * 0x1p23f, x));
  const Int32 exponent = static_cast<Int32>(bits - root_half) >> 23;
  return {static_cast<float>(exponent) - select(is_denormal, 23.0f, 0.0f),
          from_bits(bits - (static_cast<UInt32>(exponent) << 23)) - 1};
}

// Avoids converting or arithmetically shifting 64-bit integers, which AVX2 cannot do.
inline Decomposed<double> decompose(double x) {
  constexpr UInt64 root_half = 0x3fe6a09e667f3bcd;
  constexpr UInt64 fraction_bits = (1ULL << 52) - 1;
  const bool is_denormal = x < 0x1p-1022;
  const UInt64 bits = to_bits(select(is_denormal, x * 0x1p52, x)) + (to_bits(1.0) - root_half);
  const double biased = from_bits((bits >> 52) | to_bits(0x1p52));
  return {biased - select(is_denormal, 0x1p52 + 1023 + 52, 0x1p52 + 1023),
          from_bits((bits & fraction_bits) + root_half) - 1};
}

// `usual` if x is positive and finite, and otherwise the logarithm of x in any base.
template <class T>
T with_special_logarithms(T x, T usual) {
  const T result = select(x == 0, -infinity<T>, select(x < infinity<T>, usual, x));
  using Bits = decltype(to_bits(x));
  return from_bits(to_bits(result) | select(x < 0, ~Bits{0}, Bits{0}));
}

inline float fast_log2(float x) {
  const auto [exponent, f] = decompose(x);
  return with_special_logarithms(
      x, polynomial(f, exponent, 1.442695f, -0.7213474f, 0.48090896f, -0.36070058f, 0.28795353f,
                    -0.23901491f, 0.21548042f, -0.20678668f, 0.12584335f));
}

// log(1 + f) = 2 atanh(u) with u = f / (2 + f), and 2u = f - uf. The terms are summed from the
// smallest, so that only the last addition matters.
inline double log(double x) {
  const auto [exponent, f] = decompose(x);
  const double u = f / (2 + f);
  const double square = u * u;
  const double series =
      polynomial(square, 0.3333333333333367, 0.19999999999708482, 0.1428571437096212,
                 0.11111099308649715, 0.0909178108939074, 0.07657051159202131, 0.07397729808239384);
  const double half_f = 0.5 * f;
  const double small =
      fma(u, fma(half_f, f, (square + square) * series), exponent * 2.3190468138462996e-17);
  return with_special_logarithms(x, fma(exponent, 0.6931471805599453, f + fma(-half_f, f, small)));
}

}  // namespace lanewise::math
