// Arithmetic and conversions rounded toward zero, up and down. The processor stays at
// round-to-nearest: each operation finds on which side of its nearest result the exact one lies.

#include "numbers.h"

namespace lanewise::math {
namespace {

template <class T>
struct Nearest {
  T value;
  bool is_too_low, is_too_high;

  Nearest operator-() const { return {-value, is_too_high, is_too_low}; }

  T rz() const { return stepped(false, select(has_sign(value), is_too_low, is_too_high)); }
  T ru() const {
    return stepped(all(is_too_low, !has_sign(value)), all(is_too_low, has_sign(value)));
  }
  T rd() const { return -(-*this).ru(); }

  // Neighbouring numbers have neighbouring bits, from zero to infinity.
  T stepped(bool outward, bool inward) const {
    return from_bits(to_bits(value) + outward - inward);
  }
};

template <class T, class Exact>
Nearest<T> compared(T value, Exact value_again, Exact exact) {
  return {value, (value_again < exact), (value_again > exact)};
}

Nearest<float> narrow(double exact) {
  const auto value = static_cast<float>(exact);
  return compared(value, double{value}, exact);
}

template <class T, class Integer>
Nearest<T> from_integer(Integer exact) {
  constexpr bool is_signed = Integer(-1) < 0;
  constexpr T past_the_range = T(1ULL << (8 * sizeof exact - 1)) * (is_signed ? 1 : 2);
  const auto value = static_cast<T>(exact);
  const bool overflows = value >= past_the_range;
  const auto again = static_cast<Integer>(select(overflows, T(0), value));
  return {value, all(!overflows, again < exact), any(overflows, again > exact)};
}

// A result that underflows to zero keeps its sign, while an exact cancellation gives +0.
template <class T>
bool is_negative(T a, T b, T plus) {
  const T sum = fma(a, b, plus);
  return all(has_sign(sum), !is_nan(sum));
}

// For a `value` whose error has the sign of a * b + c. If that is NaN, the value is exact.
template <class T>
Nearest<T> with_error(T value, T a, T b, T c) {
  const bool is_exact = all(any(a == 0, b == 0), c == 0);
  return {value, all(!is_exact, is_negative(-a, b, -c)), all(!is_exact, is_negative(a, b, c))};
}

template <class T>
Nearest<T> sum(T a, T b) {
  const bool a_is_larger = abs(a) > abs(b);
  const T value = a + b;
  return compared(value, value - select(a_is_larger, a, b), select(a_is_larger, b, a));
}

template <class T>
Nearest<T> product(T a, T b) {
  return with_error(a * b, a, b, -(a * b));
}

template <class T>
Nearest<T> quotient(T a, T b) {
  return with_error(a / b, -(a / b), abs(b), times_sign_of(a, b));
}

template <class T>
Nearest<T> root(T a) {
  return with_error(sqrt(a), -sqrt(a), sqrt(a), a);
}

Nearest<float> multiply_add(float a, float b, float c) {
  const float value = fma(a, b, c);
  const auto [high, low] = exact_sum(double{a} * b, double{c});
  return compared(value, value - high, low);
}

// The sign of a * b + c - value, where no term is near overflow or underflow, or else does not
// cancel.
Nearest<double> compare_multiply_add(double a, double b, double c, double value) {
  const auto [rest, rest_error] = exact_sum(c, -value);
  const Nearest<double> simple = with_error(value, a, b, rest);
  // If c - value is inexact, it nearly cancels the product, and their sum is exact.
  const auto [high, low] = exact_product(a, b);
  const auto [difference, smallest] = exact_sum(high + rest, low);
  const double error = (difference + rest_error) + smallest;
  return {value, select(rest_error == 0, simple.is_too_low, error > 0),
          select(rest_error == 0, simple.is_too_high, error < 0)};
}

Nearest<double> multiply_add(double a, double b, double c) {
  const double value = fma(a, b, c);
  const double size = abs(a * b) + abs(c);
  const bool is_huge = size > 0x1p1020;
  const double scale = select(is_huge, 0x1p-4, select(size < 0x1p-900, 0x1p200, 1.0));
  // Beside a huge term, only the sign of a small one matters, and scaling might lose it.
  auto scaled = [&](double x) { return select(all(is_huge, abs(x) < 1), x, x * scale); };
  const bool scales_a = (abs(a) > abs(b)) == is_huge;
  const Nearest<double> side = compare_multiply_add(
      scaled(select(scales_a, a, b)), select(scales_a, b, a), scaled(c), value * scale);
  const bool overflows = all(is_finite(a), is_finite(b), is_finite(c), !is_finite(value));
  return {value, select(overflows, value < 0, side.is_too_low),
          select(overflows, value > 0, side.is_too_high)};
}

}  // namespace

#define LANEWISE_ROUNDINGS(Result, name, parameters, nearest, downward) \
  Result __nv_##name##_rz parameters { return (nearest).rz(); }         \
  Result __nv_##name##_ru parameters { return (nearest).ru(); }         \
  Result __nv_##name##_rd parameters { return (downward).rd(); }
#define LANEWISE_OPERATION(Result, name, parameters, nearest) \
  LANEWISE_ROUNDINGS(Result, name, parameters, nearest, nearest)

extern "C" {

// Terms that cancel exactly give -0 when rounding down, as their negated sum does once negated.
LANEWISE_ROUNDINGS(float, fadd, (float a, float b), sum(a, b), -sum(-a, -b))
LANEWISE_ROUNDINGS(float, fsub, (float a, float b), sum(a, -b), -sum(-a, b))
LANEWISE_ROUNDINGS(float, fmaf, (float a, float b, float c), multiply_add(a, b, c),
                   -multiply_add(-a, b, -c))
LANEWISE_ROUNDINGS(double, dadd, (double a, double b), sum(a, b), -sum(-a, -b))
LANEWISE_ROUNDINGS(double, dsub, (double a, double b), sum(a, -b), -sum(-a, b))
LANEWISE_ROUNDINGS(double, fma, (double a, double b, double c), multiply_add(a, b, c),
                   -multiply_add(-a, b, -c))

LANEWISE_OPERATION(float, fmul, (float a, float b), product(a, b))
LANEWISE_OPERATION(float, fdiv, (float a, float b), quotient(a, b))
LANEWISE_OPERATION(float, frcp, (float a), quotient(1.0f, a))
LANEWISE_OPERATION(float, fsqrt, (float a), root(a))
LANEWISE_OPERATION(double, dmul, (double a, double b), product(a, b))
LANEWISE_OPERATION(double, ddiv, (double a, double b), quotient(a, b))
LANEWISE_OPERATION(double, drcp, (double a), quotient(1.0, a))
LANEWISE_OPERATION(double, dsqrt, (double a), root(a))

LANEWISE_OPERATION(float, double2float, (double a), narrow(a))
LANEWISE_OPERATION(float, int2float, (Int32 a), from_integer<float>(a))
LANEWISE_OPERATION(float, uint2float, (UInt32 a), from_integer<float>(a))
LANEWISE_OPERATION(float, ll2float, (Int64 a), from_integer<float>(a))
LANEWISE_OPERATION(float, ull2float, (UInt64 a), from_integer<float>(a))
LANEWISE_OPERATION(double, ll2double, (Int64 a), from_integer<double>(a))
LANEWISE_OPERATION(double, ull2double, (UInt64 a), from_integer<double>(a))
}

}  // namespace lanewise::math
