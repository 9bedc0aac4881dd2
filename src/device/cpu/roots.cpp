#include "external.h"
#include "numbers.h"

namespace lanewise::math {
namespace {

// One step of Newton's method in twice the precision leaves only the last rounding.
double inverse_root(Wide<double> x) {
  const double y = 1 / sqrt(x.high);
  const Wide<double> root = x * Wide<double>{y, 0};
  return corrected(y, fma(-root.low, y, fma(-root.high, y, 1.0)) / 2);
}

// The sum of some squares, each times the square of a power of two that keeps it in range.
struct SumOfSquares {
  Wide<double> sum{0, 0};
  double scale;
  bool is_infinite;  // even if another term is NaN

  explicit SumOfSquares(auto... terms) : is_infinite(any(abs(terms) == infinity<double>...)) {
    const double size = (abs(terms) + ...);
    scale = select(size > 0x1p400, 0x1p-700, select(size < 0x1p-400, 0x1p700, 1.0));
    ((sum = sum + exact_product(terms * scale, terms * scale)), ...);
  }

  double norm() const {
    return select(is_infinite, infinity<double>, sqrt(sum.high + sum.low) * (1 / scale));
  }
  double inverse_norm() const { return select(is_infinite, 0.0, inverse_root(sum) * scale); }
};

// The squares of floats are exact doubles, and cannot leave their range.
double norm_of_floats(auto... terms) {
  const double root = sqrt(((double{terms} * terms) + ...));
  return select(any(abs(terms) == infinity<float>...), infinity<double>, root);
}

}  // namespace

extern "C" {

// Two instructions on the divider, which works beside the multipliers. Newton's method from an
// integer estimate needs about 18, with the special cases, and takes the multipliers' time.
float __nv_rsqrtf(float x) { return 1 / sqrt(x); }

float __nv_frsqrt_rn(float x) { return 1 / sqrt(double{x}); }
float __nv_cbrtf(float x) { return sleef::cbrt(x); }
float __nv_rcbrtf(float x) { return 1 / sleef::cbrt(double{x}); }
float __nv_hypotf(float x, float y) { return norm_of_floats(x, y); }
float __nv_norm3df(float x, float y, float z) { return norm_of_floats(x, y, z); }
float __nv_norm4df(float x, float y, float z, float w) { return norm_of_floats(x, y, z, w); }
float __nv_rhypotf(float x, float y) { return 1 / norm_of_floats(x, y); }
float __nv_rnorm3df(float x, float y, float z) { return 1 / norm_of_floats(x, y, z); }
float __nv_rnorm4df(float x, float y, float z, float w) { return 1 / norm_of_floats(x, y, z, w); }

double __nv_rsqrt(double x) { return inverse_root({x, 0}); }
double __nv_cbrt(double x) { return sleef::cbrt(x); }
double __nv_rcbrt(double x) {
  const double y = 1 / sleef::cbrt(x);
  const Wide<double> one = exact_product(x, y) * exact_product(y, y);
  return corrected(y, ((1 - one.high) - one.low) / 3);
}
double __nv_hypot(double x, double y) { return SumOfSquares(x, y).norm(); }
double __nv_norm3d(double x, double y, double z) { return SumOfSquares(x, y, z).norm(); }
double __nv_norm4d(double x, double y, double z, double w) {
  return SumOfSquares(x, y, z, w).norm();
}
double __nv_rhypot(double x, double y) { return SumOfSquares(x, y).inverse_norm(); }
double __nv_rnorm3d(double x, double y, double z) { return SumOfSquares(x, y, z).inverse_norm(); }
double __nv_rnorm4d(double x, double y, double z, double w) {
  return SumOfSquares(x, y, z, w).inverse_norm();
}
}

}  // namespace lanewise::math
