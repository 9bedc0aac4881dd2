#include "logarithm.h"

#include "external.h"

namespace lanewise::math {

extern "C" {

float __nv_logf(float x) {
  const auto [exponent, f] = decompose(x);
  const float tail = polynomial(f, -0.49999988f, 0.33333325f, -0.25001612f, 0.20002016f,
                                -0.16608322f, 0.14180441f, -0.13248456f, 0.12916344f, -0.07622613f);
  return with_special_logarithms(x, fma(exponent, 0.6931472f, fma(tail * f, f, f)));
}

float __nv_log2f(float x) {
  const auto [exponent, f] = decompose(x);
  const float tail =
      polynomial(f, 1.9200675e-08f, -0.72134733f, 0.48089823f, -0.36069867f, 0.28856945f,
                 -0.23956574f, 0.2045261f, -0.19144657f, 0.1868443f, -0.10980409f);
  return with_special_logarithms(x, exponent + fma(f, 1.442695f, tail * f));
}

float __nv_log10f(float x) {
  const auto [exponent, f] = decompose(x);
  const float tail = polynomial(f, -2.1314195e-08f, -0.21714719f, 0.14476852f, -0.108582765f,
                                0.08667183f, -0.07192748f, 0.06493113f, -0.062403392f, 0.03790461f);
  const float small = fma(f, 0.4342945f, fma(tail, f, exponent * -1.4320989e-08f));
  return with_special_logarithms(x, fma(exponent, 0.30103f, small));
}

float __nv_fast_log2f(float x) { return fast_log2(x); }
float __nv_fast_logf(float x) { return fast_log2(x) * 0.6931472f; }
float __nv_fast_log10f(float x) { return fast_log2(x) * 0.30103f; }

double __nv_log(double x) { return log(x); }
double __nv_log2(double x) { return sleef::log2(x); }
double __nv_log10(double x) { return sleef::log10(x); }

// SLEEF overflows near the top of the range.
float __nv_log1pf(float x) {
  return rarely(x > 1e37f) ? __nv_logf(x) : unless_tiny(x, sleef::log1p(x));
}
double __nv_log1p(double x) { return rarely(x > 1e306) ? log(x) : unless_tiny(x, sleef::log1p(x)); }
}

}  // namespace lanewise::math
