#pragma once

// What the math functions are written with.
//
// The vectoriser widens these functions across threads. So they choose with `select` and branch
// only around a costly, rare case; they use no tables; and every fused multiply-add is explicit,
// which gives the same bits at any width.

namespace lanewise::math {

using Int32 = int;
using Int64 = long long;
using UInt32 = unsigned;
using UInt64 = unsigned long long;

template <class T>
constexpr T infinity = __builtin_inf();
template <class T>
constexpr T not_a_number = __builtin_nan("");
template <class T>
constexpr bool is_float = sizeof(T) == sizeof(float);

inline UInt32 to_bits(float x) { return __builtin_bit_cast(UInt32, x); }
inline UInt64 to_bits(double x) { return __builtin_bit_cast(UInt64, x); }
inline float from_bits(UInt32 bits) { return __builtin_bit_cast(float, bits); }
inline double from_bits(UInt64 bits) { return __builtin_bit_cast(double, bits); }

// Unlike ?:, && and ||, these evaluate every operand, so they never become branches.
template <class T>
T select(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}
bool all(auto... conditions) { return (static_cast<int>(conditions) & ...); }
bool any(auto... conditions) { return (static_cast<int>(conditions) | ...); }

[[gnu::always_inline]] inline bool rarely(bool condition) { return __builtin_expect(condition, 0); }

template <class T>
T fma(T a, T b, T c) {
  return __builtin_elementwise_fma(a, b, c);
}
auto abs(auto x) { return __builtin_elementwise_abs(x); }
auto sqrt(auto x) { return __builtin_elementwise_sqrt(x); }
auto trunc(auto x) { return __builtin_elementwise_trunc(x); }
auto rint(auto x) { return __builtin_elementwise_roundeven(x); }
template <class T>
T copysign(T magnitude, T sign) {
  return __builtin_elementwise_copysign(magnitude, sign);
}

bool is_nan(auto x) { return __builtin_isnan(x); }
template <class T>
bool is_finite(T x) {
  return abs(x) < infinity<T>;
}
bool has_sign(auto x) { return to_bits(x) >> (8 * sizeof x - 1); }

// `value`, negated if `x` has its sign bit set.
template <class T>
T times_sign_of(T value, T x) {
  return from_bits(to_bits(value) ^ (to_bits(x) & to_bits(T(-0.0))));
}

// A NaN in `x` passes through these. Each bound is one instruction.
template <class T>
T at_least(T x, T low) {
  return select(x < low, low, x);
}
template <class T>
T at_most(T x, T high) {
  return select(x > high, high, x);
}
template <class T>
T clamp(T x, T low, T high) {
  return at_most(at_least(x, low), high);
}

// For a function that is x itself near zero, where SLEEF's lose the last bits of a denormal.
template <class T>
T unless_tiny(T x, T result) {
  return select(abs(x) < T(0x1p-60), x, result);
}

// Takes every other coefficient.
template <class T, class... Rest>
T every_other_term(T square, T first, Rest... rest) {
  if constexpr (sizeof...(rest) < 2) {
    return first;
  } else {
    return fma([&](T, auto... later) { return every_other_term(square, later...); }(rest...),
               square, first);
  }
}

// Lowest power first. fit_polynomials.py derives the coefficients that are not a Taylor series'.
template <class T, class... Rest>
T polynomial(T x, T first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else if constexpr (sizeof...(rest) > 9 && !is_float<T>) {
    // Even and odd powers apart, as two chains that take half as long as one.
    const auto tail = [&](T second, auto... later) {
      return fma(every_other_term(x * x, later...), x, every_other_term(x * x, second, later...));
    };
    return fma(tail(rest...), x, first);
  } else {
    return fma(polynomial(x, rest...), x, first);
  }
}

// Adding this to a number rounds it to an integer, which the low bits of the sum then hold.
template <class T>
constexpr T rounder = is_float<T> ? 0x1.8p23 : 0x1.8p52;

// The unevaluated sum of a number and a far smaller one: twice the precision.
template <class T>
struct Wide {
  T high, low;
};

// Knuth's error-free sum.
template <class T>
Wide<T> exact_sum(T a, T b) {
  const T sum = a + b;
  const T from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

// Dekker's, for an `a` that is 0 or no smaller than `b`.
template <class T>
Wide<T> ordered_sum(T a, T b) {
  const T sum = a + b;
  return {sum, b - (sum - a)};
}

template <class T>
Wide<T> exact_product(T a, T b) {
  const T product = a * b;
  return {product, fma(a, b, -product)};
}

template <class T>
Wide<T> operator+(Wide<T> a, Wide<T> b) {
  const Wide<T> sum = exact_sum(a.high, b.high);
  return {sum.high, sum.low + (a.low + b.low)};
}

template <class T>
Wide<T> operator*(Wide<T> a, Wide<T> b) {
  const Wide<T> product = exact_product(a.high, b.high);
  return {product.high, fma(a.high, b.low, fma(a.low, b.high, product.low))};
}

template <class T>
Wide<T> operator/(Wide<T> a, T b) {
  const T quotient = a.high / b;
  return {quotient, (fma(-quotient, b, a.high) + a.low) / b};
}

// value * (1 + error) for a tiny error. Zeros, infinities and NaN stay as they are.
template <class T>
T corrected(T value, T error) {
  const T better = fma(value, error, value);
  return select(all(is_finite(better), value != 0), better, value);
}

}  // namespace lanewise::math
