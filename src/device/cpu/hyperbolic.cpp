#include "exponential.h"
#include "external.h"
#include "logarithm.h"

namespace lanewise::math {
namespace {

// The usual methods overflow before their results do. Out there, each has a simple form.

template <class T>
bool square_nears_overflow(T x) {
  return rarely(x > (is_float<T> ? T(1e18) : T(1e153)));
}

template <class T>
T half_exp(T x) {
  return static_cast<T>(scaled_exp(abs(x), -1));
}

template <class T>
T log_of_twice(T x) {
  return static_cast<T>(log(static_cast<double>(x)) + 0.6931471805599453);
}

// The sinh and cosh of a magnitude, from those of n log(2) and of the rest. The low parts are not
// small, but leave the last rounding to the caller.
template <class T>
struct Hyperbolic {
  Wide<T> sinh, cosh;

  explicit Hyperbolic(T a) {
    const auto [n, lead, odd, even] = exp_parts(a);
    const T up = normal_power_of_two(n + (normal_rounder<T> - 1));
    const T down = normal_power_of_two((normal_rounder<T> - 1) - at_most(n, T(60)));
    const T sum = up + down;
    const auto [difference, lost] = ordered_sum(up, -down);
    const Wide<T> slope = exact_product(sum, lead);
    const auto [most, rest] = ordered_sum(difference, slope.high);
    sinh = {most, fma(difference, even, fma(sum, odd, rest + (slope.low + lost)))};
    cosh = {up, fma(difference, lead, down + fma(sum, even, difference * odd))};
  }
};

template <class T>
T sinh(T x) {
  const auto [high, low] = Hyperbolic(abs(x)).sinh;
  return copysign(exp_nears_overflow(abs(x)) ? half_exp(x) : high + low, x);
}

template <class T>
T cosh(T x) {
  const auto [high, low] = Hyperbolic(abs(x)).cosh;
  return exp_nears_overflow(abs(x)) ? half_exp(x) : high + low;
}

double tanh(double x) {
  const Hyperbolic of(at_most(abs(x), 20.0));
  const Wide<double> above = ordered_sum(of.sinh.high, of.sinh.low);
  const Wide<double> below = exact_sum(of.cosh.high, of.cosh.low);
  const double reciprocal = 1 / below.high;
  const double estimate = above.high * reciprocal;
  const double rest = fma(-estimate, below.low, fma(-estimate, below.high, above.high) + above.low);
  return copysign(at_most(fma(rest, reciprocal, estimate), 1.0), x);
}

template <class T>
T asinh(T x) {
  return square_nears_overflow(abs(x)) ? copysign(log_of_twice(abs(x)), x)
                                       : unless_tiny(x, sleef::asinh(x));
}

template <class T>
T acosh(T x) {
  return square_nears_overflow(x) ? log_of_twice(x) : sleef::acosh(x);
}

// 1 - 2 / (e^2a + 1), which cancels badly for a small a.
float tanh_by_exp(float a) {
  constexpr auto twice_log2_e = static_cast<float>(2 * log2_e);
  a = at_most(a, 10.0f);
  const float rounded = fma(a, twice_log2_e, normal_rounder<float>);
  const float r = fma(a, twice_log2_e, normal_rounder<float> - rounded);
  return 1 - 2 / fma(reduced_exp2(r), normal_power_of_two(rounded), 1.0f);
}

}  // namespace

extern "C" {

float __nv_tanhf(float x) {
  const float a = abs(x);
  const float tail = polynomial(x * x, 0.0f, -0.3333328f, 0.13331406f, -0.053736515f, 0.020628167f,
                                -0.0056922967f);
  return times_sign_of(select(a < 0.625f, fma(a, tail, a), tanh_by_exp(a)), x);
}

float __nv_fast_tanhf(float x) { return __nv_tanhf(x); }
float __nv_sinhf(float x) { return sinh(x); }
float __nv_coshf(float x) { return cosh(x); }
float __nv_asinhf(float x) { return asinh(x); }
float __nv_acoshf(float x) { return acosh(x); }
float __nv_atanhf(float x) { return unless_tiny(x, sleef::atanh(x)); }

double __nv_sinh(double x) { return sinh(x); }
double __nv_cosh(double x) { return cosh(x); }
double __nv_tanh(double x) { return tanh(x); }
double __nv_asinh(double x) { return asinh(x); }
double __nv_acosh(double x) { return acosh(x); }
double __nv_atanh(double x) { return unless_tiny(x, sleef::atanh(x)); }
}

}  // namespace lanewise::math
