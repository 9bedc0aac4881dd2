#include "exponential.h"
#include "logarithm.h"

namespace lanewise::math {
namespace {

// |x|^y in double precision, which is enough to make exact powers come out exactly.
float power_of_magnitude(float magnitude, double y) {
  const auto [exponent, fraction] = decompose(magnitude);
  const double f = fraction;
  const double u = f / (2 + f);
  const double series = polynomial(u * u, 1 + 1.8853900817900866, 0.9617966733425096,
                                   0.577083584736185, 0.4116727360793084, 0.3407297475220893);
  const double whole = with_special_logarithms(magnitude, exponent);
  const double z = clamp(y * fma(u, series, whole), -200.0, 200.0);

  const double rounded = z + normal_rounder<double>;
  const double r = z - (rounded - normal_rounder<double>);
  const double reduced = polynomial(r, 1.0, 0.6931471808370164, 0.24022651071119358,
                                    0.05550410080923433, 0.00961803747099378, 0.0013334110050678635,
                                    0.00015466958717441832, 1.5163361809015584e-05);
  return static_cast<float>(reduced * normal_power_of_two(rounded));
}

// For a positive and finite x, to about 64 bits: 2 atanh(u), as in `log`.
Wide<double> wide_log(double x) {
  const auto [exponent, f] = decompose(x);
  const double sum = 2 + f;
  const double reciprocal = 1 / sum;
  const double high = f * reciprocal;
  const Wide<double> u{high, fma(-high, f - (sum - 2), fma(-high, sum, f)) * reciprocal};
  const Wide<double> square = u * u;
  const double tail =
      square.high * polynomial(square.high, 0.20000000000001128, 0.1428571428504982,
                               0.11111111259953281, 0.09090892184447848, 0.07693378618567939,
                               0.06628410081673668, 0.06598152328988546);
  const Wide<double> third = ordered_sum(1.0 / 3, tail);
  const Wide<double> cubic =
      square * u * Wide<double>{third.high, third.low + 1.850371707708594e-17};
  const Wide<double> lead = ordered_sum(u.high, cubic.high);
  const Wide<double> whole = log_two * Wide<double>{exponent, 0};
  const Wide<double> total = ordered_sum(whole.high, 2 * lead.high);
  return {total.high, fma(2.0, lead.low + (u.low + cubic.low), total.low + whole.low)};
}

// The only large rounding is the last, so exact powers come out exactly.
double power_of_magnitude(double magnitude, double y) {
  constexpr double limit = 1000;
  const Wide<double> logarithm = wide_log(magnitude);
  const Wide<double> z =
      Wide<double>{with_special_logarithms(magnitude, logarithm.high), logarithm.low} *
      Wide<double>{y, 0};
  const double x = clamp(z.high, -limit, limit);
  const double rounded = fma(x, log2_e, scaling_rounder<double>);
  const double n = rounded - scaling_rounder<double>;
  const double high = fma(n, -log_two.high, x);
  const double low = fma(n, -log_two.low, select(abs(x) < limit, z.low, 0.0));
  const double r = high + low;
  const Wide<double> lead = ordered_sum(1.0, high);
  return scale(lead.high + fma(r * r, exp_tail(r), lead.low + low), rounded);
}

// Squares are so common that they are picked out, which leaves one multiplication when y is known.
template <class T, class Exponent>
T power(T x, Exponent y) {
  const bool is_integer = trunc(y) == y;
  const bool is_odd = all(is_integer, trunc(y / 2) != y / 2);
  T result = power_of_magnitude(abs(x), y);
  result = select(is_odd, copysign(result, x), result);
  result = select(all(x < 0, is_finite(x), !is_integer), not_a_number<T>, result);
  result = select(any(y == 0, x == 1, all(x == -1, abs(y) == infinity<Exponent>)), T(1), result);
  return select(y == 2, x * x, result);
}

}  // namespace

extern "C" {

float __nv_powf(float x, float y) { return power(x, y); }
float __nv_powif(float x, int n) { return power(x, static_cast<double>(n)); }
float __nv_fast_powf(float x, float y) { return exp2(y * fast_log2(x)); }

double __nv_pow(double x, double y) { return power(x, y); }
double __nv_powi(double x, int n) { return __nv_pow(x, n); }
}

}  // namespace lanewise::math
