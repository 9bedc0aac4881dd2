#include "external.h"
#include "numbers.h"

namespace lanewise::math {
namespace {

// While the quotient is a small number, its integer part is right or one too high, and the fused
// multiply-add is exact.
template <class T>
T fmod(T x, T y) {
  const T divisor = abs(y);
  const T quotient = abs(x) / divisor;
  if (rarely(!all(quotient < (is_float<T> ? T(0x1p23) : T(0x1p52)), is_finite(y)))) {
    return libm::fmod(x, y);
  }
  const T rest = fma(-trunc(quotient), divisor, abs(x));
  return copysign(select(rest < 0, rest + divisor, rest), x);
}

}  // namespace

extern "C" {

float __nv_fmodf(float x, float y) { return fmod(x, y); }
float __nv_remainderf(float x, float y) { return libm::remainder(x, y); }
float __nv_fdimf(float x, float y) { return select(x <= y, 0.0f, x - y); }
float __nv_fast_fdividef(float x, float y) { return x / y; }

double __nv_fdim(double x, double y) { return select(x <= y, 0.0, x - y); }
double __nv_fmod(double x, double y) { return fmod(x, y); }
double __nv_remainder(double x, double y) { return libm::remainder(x, y); }
}

}  // namespace lanewise::math
