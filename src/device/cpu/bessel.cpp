#include "exponential.h"
#include "external.h"

namespace lanewise::math {
namespace {

// The power series has only positive terms, but so many matter that it is summed in twice the
// precision.
double modified_by_series(int order, double x) {
  const Wide<double> quarter_square = exact_product(x / 2, x / 2);
  Wide<double> sum{1, 0};
#pragma nounroll
  for (int k = 44; k > 0; --k) {
    sum = Wide<double>{1, 0} + sum * quarter_square / static_cast<double>(k * (k + order));
  }
  return (sum.high + sum.low) * (order == 0 ? 1 : x / 2);
}

// Hankel's expansion: Abramowitz and Stegun, 9.7.1.
double modified_by_expansion(int order, double x) {
  x = at_most(x, 1000.0);
  double sum = 1;
#pragma nounroll
  for (int k = 20; k > 0; --k) {
    sum = fma(sum, ((2 * k - 1) * (2 * k - 1) - 4 * order * order) / (8 * k * x), 1.0);
  }
  constexpr int headroom = 8;  // e^x overflows before the result does
  return scaled_exp(x, -headroom) * (sum / sqrt(6.283185307179586 * x)) * (1 << headroom);
}

double modified_bessel(int order, double x) {
  return x < 25 ? modified_by_series(order, x) : modified_by_expansion(order, x);
}

}  // namespace

extern "C" {

double __nv_cyl_bessel_i0(double x) { return modified_bessel(0, abs(x)); }
double __nv_cyl_bessel_i1(double x) { return copysign(modified_bessel(1, abs(x)), x); }
double __nv_j0(double x) { return libm::j0(x); }
double __nv_j1(double x) { return libm::j1(x); }
double __nv_y0(double x) { return libm::y0(x); }
double __nv_y1(double x) { return libm::y1(x); }

// Unlike C, CUDA has no negative orders.
double __nv_jn(int n, double x) { return n < 0 ? not_a_number<double> : libm::jn(n, x); }
double __nv_yn(int n, double x) { return n < 0 ? not_a_number<double> : libm::yn(n, x); }

float __nv_cyl_bessel_i0f(float x) { return __nv_cyl_bessel_i0(x); }
float __nv_cyl_bessel_i1f(float x) { return __nv_cyl_bessel_i1(x); }
float __nv_j0f(float x) { return __nv_j0(x); }
float __nv_j1f(float x) { return __nv_j1(x); }
float __nv_jnf(int n, float x) { return __nv_jn(n, x); }
float __nv_y0f(float x) { return __nv_y0(x); }
float __nv_y1f(float x) { return __nv_y1(x); }
float __nv_ynf(int n, float x) { return __nv_yn(n, x); }
}

}  // namespace lanewise::math
