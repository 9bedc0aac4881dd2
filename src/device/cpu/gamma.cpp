#include "exponential.h"
#include "external.h"
#include "logarithm.h"

namespace lanewise::math {
namespace {

bool is_unusual(float x) { return rarely(!all(x > 0, x < infinity<float>)); }

// For a positive x, as accurately as a float needs. Small ones step to within a half of 2, and
// large ones take Stirling's series. The two share one logarithm.
double rough_lgamma(double x) {
  constexpr double half_log_two_pi = 0.9189385332046728;
  const double r = x - rint(x);
  const double near_two =
      r * polynomial(r, 0.4227843350064896, 0.32246703468810156, -0.06735228224749357,
                     0.020580734411138665, -0.0073861586285198936, 0.002891732547879386,
                     -0.001185959457903229, 0.0005015172717515746, -0.00025361818268731726,
                     0.00012236324623204873);
  double steps = select(x - r < 1, x * (x + 1), select(x - r < 2, x, 1.0));
#pragma unroll
  for (int k = 2; k < 7; ++k) steps *= select(x - r > k, r + k, 1.0);
  const bool is_small = x < 7.5;
  const double logarithm = log(select(is_small, steps, x));
  const double t = 1 / x;
  const double series = t * polynomial(t * t, 1.0 / 12, -1.0 / 360, 1.0 / 1260);
  return select(is_small, near_two + select(x - r < 2, -logarithm, logarithm),
                fma(x - 0.5, logarithm, half_log_two_pi - x) + series);
}

}  // namespace

// SLEEF's versions go wrong for huge, tiny and very negative arguments.
extern "C" {

double __nv_lgamma(double x) {
  return rarely(!all(x > 1e-300, x < 1e300)) ? libm::lgamma(x) : sleef::lgamma(x);
}
double __nv_tgamma(double x) {
  return rarely(!all(abs(x) > 1e-300, abs(x) < 170)) ? libm::tgamma(x) : sleef::tgamma(x);
}

float __nv_lgammaf(float x) { return is_unusual(x) ? __nv_lgamma(x) : rough_lgamma(x); }
float __nv_tgammaf(float x) { return is_unusual(x) ? __nv_tgamma(x) : exp(rough_lgamma(x)); }
}

}  // namespace lanewise::math
