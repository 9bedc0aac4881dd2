#include "external.h"
#include "numbers.h"

namespace lanewise::math {

// SLEEF's versions go wrong for huge, tiny and very negative arguments.
extern "C" {

double __nv_lgamma(double x) {
  return rarely(!all(x > 1e-300, x < 1e300)) ? libm::lgamma(x) : sleef::lgamma(x);
}
double __nv_tgamma(double x) {
  return rarely(!all(abs(x) > 1e-300, abs(x) < 170)) ? libm::tgamma(x) : sleef::tgamma(x);
}

float __nv_lgammaf(float x) { return __nv_lgamma(x); }
float __nv_tgammaf(float x) { return __nv_tgamma(x); }
}

}  // namespace lanewise::math
