#include "exponential.h"

#include "external.h"

namespace lanewise::math {
namespace {

// Writes base^x as 2^n base^r. `step` is log(2) in that base.
struct Reduced {
  float rounded;  // n + scaling_rounder
  float r;
};

Reduced reduce(float x, double step) {
  const auto high = static_cast<float>(step);
  const auto low = static_cast<float>(step - high);
  x = clamp(x, -180 * high, 180 * high);
  const float rounded = fma(x, static_cast<float>(1 / step), scaling_rounder<float>);
  const float n = rounded - scaling_rounder<float>;
  return {rounded, fma(n, -low, fma(n, -high, x))};
}

template <class T>
T expm1(T x) {
  const auto [n, lead, odd, even] = exp_parts(at_least(x, T(-60)));
  const T power = normal_power_of_two(n + normal_rounder<T>);
  const auto [high, low] = exact_sum(power - 1, power * lead);
  const T usual = copysign(high + fma(power, odd + even, low), x);
  return exp_nears_overflow(x) ? static_cast<T>(exp(x)) : usual;
}

}  // namespace

extern "C" {

float __nv_expf(float x) {
  const auto [rounded, r] = reduce(x, 0.6931471805599453);
  return scale(
      polynomial(r, 1.0f, 0.99999946f, 0.49999145f, 0.16668178f, 0.04189852f, 0.008262128f),
      rounded);
}

float __nv_exp10f(float x) {
  const auto [rounded, r] = reduce(x, 0.3010299956639812);
  return scale(
      polynomial(r, 1.0f, 2.3025851f, 2.6509485f, 2.034656f, 1.1713203f, 0.54182595f, 0.2055205f),
      rounded);
}

float __nv_exp2f(float x) { return exp2(x); }
float __nv_expm1f(float x) { return expm1(x); }

// Approximating would save one instruction.
float __nv_fast_expf(float x) { return __nv_expf(x); }
float __nv_fast_exp10f(float x) { return __nv_exp10f(x); }

double __nv_exp(double x) { return exp(x); }
double __nv_exp2(double x) { return sleef::exp2(x); }
double __nv_exp10(double x) { return sleef::exp10(x); }
double __nv_expm1(double x) { return expm1(x); }
}

}  // namespace lanewise::math
