#include "exponential.h"
#include "external.h"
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

// Squares are so common that they are picked out, which leaves one multiplication when y is known.
template <class Exponent>
float power(float x, Exponent y) {
  const bool is_integer = trunc(y) == y;
  const bool is_odd = all(is_integer, trunc(y / 2) != y / 2);
  float result = power_of_magnitude(abs(x), y);
  result = select(is_odd, copysign(result, x), result);
  result = select(all(x<0, x> - infinity<float>, !is_integer), not_a_number<float>, result);
  result = select(any(y == 0, x == 1, all(x == -1, abs(y) == infinity<Exponent>)), 1.0f, result);
  return select(y == 2, x * x, result);
}

}  // namespace

extern "C" {

float __nv_powf(float x, float y) { return power(x, y); }
float __nv_powif(float x, int n) { return power(x, static_cast<double>(n)); }
float __nv_fast_powf(float x, float y) { return exp2(y * fast_log2(x)); }

double __nv_pow(double x, double y) { return y == 2 ? x * x : sleef::pow(x, y); }
double __nv_powi(double x, int n) { return __nv_pow(x, n); }
}

}  // namespace lanewise::math
