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

// An angle as whole quarter turns, and the sine and cosine of what is left. So the sine and the
// cosine of one angle share all but the last steps.
template <class T>
struct Angle {
  T rounded;  // the quarter turns, plus `rounder`
  T sine, cosine;

  T shifted_sine(unsigned quarter_turns) const {
    const auto quadrant = to_bits(rounded) + quarter_turns;
    return times_sign_of(select((quadrant & 1) != 0, cosine, sine),
                         from_bits(quadrant << (8 * sizeof(T) - 2)));
  }
};

template <class T>
Angle<T> in_radians(T x) {
  const T rounded = fma(x, T(0.6366197723675814), rounder<T>);
  const T r = less_quarter_turns(x, rounded - rounder<T>);
  return {rounded, fma(r, sine_tail(r * r), r), reduced_cosine(r * r)};
}

// The first coefficient of each sine is what rounding takes from pi.
Angle<float> from_half_turns(float rounded, float r) {
  const float tail = polynomial(r * r, -8.742278e-08f, -5.1677094f, 2.5498197f, -0.5895761f);
  return {rounded, fma(r, 3.1415927f, r * tail),
          polynomial(r * r, 1.0f, -4.934802f, 4.0586963f, -1.3347362f, 0.22875458f)};
}
Angle<double> from_half_turns(double rounded, double r) {
  const double tail = polynomial(r * r, 1.2246467991473532e-16, -5.16771278004996,
                                 2.5501640398740593, -0.599264528978136, 0.08214587022347643,
                                 -0.007370035093773513, 0.00046159889311645457);
  return {rounded, fma(r, 3.141592653589793, r * tail),
          polynomial(r * r, 1.0, -4.934802200544679, 4.058712126416665, -1.3352627688430898,
                     0.23533062976212557, -0.02580687517549095, 0.001929340183860024,
                     -0.0001029803858227257)};
}

// Both reductions are exact.
template <class T>
Angle<T> in_half_turns(T x) {
  x = fma(T(-2), rint(x / 2), x);
  const T rounded = fma(x, T(2), rounder<T>);
  return from_half_turns(rounded, fma(rounded - rounder<T>, T(-0.5), x));
}

template <class T>
T sin(T x) {
  const T usual = in_radians(x).shifted_sine(0);
  return is_too_large(x) ? sleef::sin(x) : usual;
}

template <class T>
T cos(T x) {
  const T usual = in_radians(x).shifted_sine(1);
  return is_too_large(x) ? sleef::cos(x) : usual;
}

float tan(float x) {
  const Angle<float> angle = in_radians(x);
  const float usual = angle.shifted_sine(0) / angle.shifted_sine(1);
  return is_too_large(x) ? sleef::tan(x) : usual;
}

template <class T>
T sinpi(T x) {
  const T sine = in_half_turns(x).shifted_sine(0);
  return select(sine == 0, copysign(sine, x), sine);
}

template <class T>
T cospi(T x) {
  return in_half_turns(x).shifted_sine(1) + T(0);  // every zero is positive
}

}  // namespace

extern "C" {

float __nv_sinf(float x) { return sin(x); }
float __nv_cosf(float x) { return cos(x); }

// These keep the rare branch: without it a huge angle would give a result far outside [-1, 1].
float __nv_fast_sinf(float x) { return __nv_sinf(x); }
float __nv_fast_cosf(float x) { return __nv_cosf(x); }
float __nv_fast_tanf(float x) { return tan(x); }

float __nv_tanf(float x) { return tan(x); }
float __nv_sinpif(float x) { return sinpi(x); }
float __nv_cospif(float x) { return cospi(x); }

double __nv_sin(double x) { return sin(x); }
double __nv_cos(double x) { return cos(x); }
double __nv_tan(double x) { return unless_tiny(x, sleef::tan(x)); }
double __nv_sinpi(double x) { return sinpi(x); }
double __nv_cospi(double x) { return cospi(x); }
}

}  // namespace lanewise::math
