#include "external.h"
#include "numbers.h"

namespace lanewise::math {
namespace {

// Three parts of pi/2 keep the reduction accurate up to here.
constexpr float largest_reducible = 0x1p17f;

// sin(x + quarter_turns * pi/2). The sine and the cosine of one angle share all but the last steps.
float shifted_sine(float x, UInt32 quarter_turns) {
  const float rounded = fma(x, 0.63661975f, rounder<float>);
  const float n = rounded - rounder<float>;
  // Every part is positive, and `square * odd` gains a +0, so that sin(-0) is -0.
  const float r = fma(n, -5.390303e-15f, fma(n, -7.5497894e-08f, fma(n, -1.5707963f, x)));
  const float square = r * r;
  const float odd = polynomial(square, 0.0f, -0.16666654f, 0.008332106f, -0.00019507883f);
  const float sine = fma(r, odd, r);
  const float cosine = polynomial(square, 1.0f, -0.5f, 0.041666646f, -0.0013887301f, 2.443067e-05f);
  const UInt32 quadrant = to_bits(rounded) + quarter_turns;
  return times_sign_of(select((quadrant & 1) != 0, cosine, sine), from_bits(quadrant << 30));
}

// The same angle in half turns, between -1 and 1: SLEEF takes only small ones.
template <class T>
T within_one_turn(T x) {
  return fma(T(-2), rint(x / 2), x);
}

template <class T>
T sinpi(T x) {
  const T sine = sleef::sinpi(within_one_turn(x));
  return select(sine == 0, copysign(sine, x), sine);
}

template <class T>
T cospi(T x) {
  return sleef::cospi(within_one_turn(x)) + T(0);  // every zero is positive
}

}  // namespace

extern "C" {

float __nv_sinf(float x) {
  const float usual = shifted_sine(x, 0);
  return rarely(abs(x) > largest_reducible) ? sleef::sin(x) : usual;
}

float __nv_cosf(float x) {
  const float usual = shifted_sine(x, 1);
  return rarely(abs(x) > largest_reducible) ? sleef::cos(x) : usual;
}

// These keep the rare branch: without it a huge angle would give a result far outside [-1, 1].
float __nv_fast_sinf(float x) { return __nv_sinf(x); }
float __nv_fast_cosf(float x) { return __nv_cosf(x); }
float __nv_fast_tanf(float x) { return __nv_sinf(x) / __nv_cosf(x); }

float __nv_tanf(float x) { return unless_tiny(x, sleef::tan(x)); }
float __nv_sinpif(float x) { return sinpi(x); }
float __nv_cospif(float x) { return cospi(x); }
float __nv_asinf(float x) { return sleef::asin(x); }
float __nv_acosf(float x) { return sleef::acos(x); }
float __nv_atanf(float x) { return sleef::atan(x); }
float __nv_atan2f(float y, float x) { return sleef::atan2(y, x); }

double __nv_sin(double x) { return sleef::sin(x); }
double __nv_cos(double x) { return sleef::cos(x); }
double __nv_tan(double x) { return unless_tiny(x, sleef::tan(x)); }
double __nv_sinpi(double x) { return sinpi(x); }
double __nv_cospi(double x) { return cospi(x); }
double __nv_asin(double x) { return sleef::asin(x); }
double __nv_acos(double x) { return sleef::acos(x); }
double __nv_atan(double x) { return sleef::atan(x); }
double __nv_atan2(double y, double x) { return sleef::atan2(y, x); }
}

}  // namespace lanewise::math
