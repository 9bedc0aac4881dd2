// The math functions that CUDA adds to the standard's, for host code. They are templates, so that a
// source or a newer C library may have its own.
#pragma once

#include <math.h>

namespace __lanewise {

// The x at which erfc is `value` and erf its complement. Halving is slow, but as exact as they.
inline double invert_error_function(double value, double complement) {
  double low = 0, high = 28;
  for (double middle = 14; low < middle && middle < high; middle = (low + high) / 2) {
    (value < 0.5 ? erfc(middle) > value : erf(middle) < complement) ? low = middle : high = middle;
  }
  return value == 0 ? HUGE_VAL : value > 0 ? low : NAN;
}

inline double sine_of_half_turns(double x, double quarter) {
  const double steps = rint(2 * fmod(x, 2)), rest = M_PI * (fmod(x, 2) - steps / 2);
  const int quadrant = x - x == 0 ? int(steps + quarter) & 3 : 0;
  const double value = quadrant & 1 ? cos(rest) : sin(rest);
  return quadrant & 2 ? 0 - value : value;
}

}  // namespace __lanewise

#define __LW_HOST_UNARY(name, ...) \
  template <class = void> \
  double name(double x) { \
    return __VA_ARGS__; \
  } \
  template <class = void> \
  float name##f(float x) { \
    return name(double(x)); \
  } \
  template <class T, typename __lanewise::enable_if<__is_same(T, float), int>::type = 0> \
  float name(T x) { \
    return name(double(x)); \
  }

__LW_HOST_UNARY(rsqrt, 1 / sqrt(x))
__LW_HOST_UNARY(rcbrt, 1 / cbrt(x))
__LW_HOST_UNARY(sinpi, __lanewise::sine_of_half_turns(x, 0))
__LW_HOST_UNARY(cospi, __lanewise::sine_of_half_turns(x, 1))
__LW_HOST_UNARY(erfinv, copysign(__lanewise::invert_error_function(1 - fabs(x), fabs(x)), x))
__LW_HOST_UNARY(erfcinv, x > 1 ? -__lanewise::invert_error_function(2 - x, x - 1)
                               : __lanewise::invert_error_function(x, 1 - x))
__LW_HOST_UNARY(erfcx, double(expl((long double)x* x) * erfcl(x)))
__LW_HOST_UNARY(normcdf, erfc(-x* M_SQRT1_2) / 2)
__LW_HOST_UNARY(normcdfinv, -M_SQRT2* erfcinv(2 * x))

template <class T>
void sincospi(__lanewise::type<T> x, T* sine, T* cosine) {
  *sine = sinpi(x), *cosine = cospi(x);
}
template <class = void>
void sincospif(float x, float* sine, float* cosine) {
  sincospi(x, sine, cosine);
}
template <class = void>
void sincos(float x, float* sine, float* cosine) {
  sincosf(x, sine, cosine);
}
