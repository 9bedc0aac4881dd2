#include "external.h"
#include "numbers.h"

namespace lanewise::math {
namespace {

// Three parts of pi/2 keep the reduction accurate up to here.
template <class T>
bool is_too_large(T x) {
  return rarely(abs(x) > (is_float<T> ? T(0x1p17) : T(0x1p30)));
}

// Every part is positive, and the sine's tail gains a +0, so that sin(-0) is -0.
float less_quarter_turns(float x, float n) {
  return fma(n, -5.390303e-15f, fma(n, -7.5497894e-08f, fma(n, -1.5707963f, x)));
}
double less_quarter_turns(double x, double n) {
  return fma(n, -1.082856673921914e-32,
             fma(n, -6.123233995736765e-17, fma(n, -1.5707963267948966, x)));
}

float sine_tail(float square) {
  return polynomial(square, 0.0f, -0.16666654f, 0.008332106f, -0.00019507883f);
}
double sine_tail(double square) {
  return polynomial(square, 0.0, -0.16666666666666627, 0.008333333333321128,
                    -0.00019841269828771863, 2.755731333012958e-06, -2.5050701088993905e-08,
                    1.5893468462027938e-10);
}

float reduced_cosine(float square) {
  return polynomial(square, 1.0f, -0.5f, 0.041666646f, -0.0013887301f, 2.443067e-05f);
}
double reduced_cosine(double square) {
  return polynomial(square, 1.0, -0.5, 0.041666666666666595, -0.0013888888888873292,
                    2.48015872889353e-05, -2.755731418731282e-07, 2.087569997950685e-09,
                    -1.135840096378512e-11);
}

// sin(x + quarter_turns * pi/2). The sine and the cosine of one angle share all but the last steps.
template <class T>
T shifted_sine(T x, unsigned quarter_turns) {
  const T rounded = fma(x, T(0.6366197723675814), rounder<T>);
  const T r = less_quarter_turns(x, rounded - rounder<T>);
  const T sine = fma(r, sine_tail(r * r), r);
  const auto quadrant = to_bits(rounded) + quarter_turns;
  return times_sign_of(select((quadrant & 1) != 0, reduced_cosine(r * r), sine),
                       from_bits(quadrant << (8 * sizeof(T) - 2)));
}

template <class T>
T sin(T x) {
  const T usual = shifted_sine(x, 0);
  return is_too_large(x) ? sleef::sin(x) : usual;
}

template <class T>
T cos(T x) {
  const T usual = shifted_sine(x, 1);
  return is_too_large(x) ? sleef::cos(x) : usual;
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

float __nv_sinf(float x) { return sin(x); }
float __nv_cosf(float x) { return cos(x); }

// These keep the rare branch: without it a huge angle would give a result far outside [-1, 1].
float __nv_fast_sinf(float x) { return __nv_sinf(x); }
float __nv_fast_cosf(float x) { return __nv_cosf(x); }
float __nv_fast_tanf(float x) { return __nv_sinf(x) / __nv_cosf(x); }

float __nv_tanf(float x) { return unless_tiny(x, sleef::tan(x)); }
float __nv_sinpif(float x) { return sinpi(x); }
float __nv_cospif(float x) { return cospi(x); }

double __nv_sin(double x) { return sin(x); }
double __nv_cos(double x) { return cos(x); }
double __nv_tan(double x) { return unless_tiny(x, sleef::tan(x)); }
double __nv_sinpi(double x) { return sinpi(x); }
double __nv_cospi(double x) { return cospi(x); }
}

}  // namespace lanewise::math
