#include "numbers.h"

namespace lanewise::math {
namespace {

template <class T>
constexpr Wide<T> quarter_turn{T(1.5707963267948966),
                               is_float<T> ? T(-4.371139e-08) : T(6.123233995736766e-17)};

// `turns` is 0, 1 or 2.
template <class T>
T plus_quarter_turns(T angle, T turns) {
  return fma(turns, quarter_turn<T>.high, fma(turns, quarter_turn<T>.low, angle));
}

// For a tangent from 0 to 1.
float reduced_atan(float t) {
  return fma(t * t *
                 polynomial(t * t, -0.33333153f, 0.19993767f, -0.14211003f, 0.10665788f,
                            -0.0755174f, 0.043206263f, -0.016364548f, 0.002919874f),
             t, t);
}
double reduced_atan(double t) {
  return fma(t * t *
                 polynomial(t * t, -0.3333333333333281, 0.19999999999908433, -0.14285714280057782,
                            0.11111110931982421, -0.09090905659035249, 0.07692263965940031,
                            -0.06666272877226632, 0.05879738446344659, -0.052499636158548385,
                            0.04710112751613428, -0.041868074000283625, 0.03597495974050745,
                            -0.028834622840265754, 0.0206565781544437, -0.012635644597149543,
                            0.006291099857919491, -0.002413830909239663, 0.0006632029849713834,
                            -0.00011537247994030356, 9.504183668568807e-06),
             t, t);
}

template <class T>
T atan2(T y, T x) {
  const bool is_steep = abs(y) > abs(x);
  const T rise = select(is_steep, abs(x), abs(y));
  const T run = select(is_steep, abs(y), abs(x));
  // Two zeros, or two infinities, have no quotient.
  const T angle = reduced_atan(select(rise == run, select(rise == 0, T(0), T(1)), rise / run));
  const T turns = select(is_steep, T(1), select(has_sign(x), T(2), T(0)));
  return copysign(plus_quarter_turns(select(is_steep == has_sign(x), angle, -angle), turns), y);
}

constexpr double largest_reduced_sine = 0.575;

// asin(x) / x - 1
float asin_tail(float square) {
  return square * polynomial(square, 0.16666618f, 0.07502766f, 0.044125814f, 0.034740936f,
                             0.0044888766f, 0.050051887f);
}
double asin_tail(double square) {
  return square * polynomial(square, 0.16666666666665933, 0.07500000000197656, 0.044642856956560346,
                             0.03038195330437088, 0.02237190985106461, 0.017357287854743064,
                             0.013909088276397778, 0.012032714793883506, 0.006817068145748739,
                             0.021192323516041844, -0.031598705453153346, 0.0859593002662357,
                             -0.0945786991281579, 0.06798589349890102);
}

// asin(x) for a small x, and otherwise half of acos(|x|).
template <class T>
struct ReducedAsin {
  bool is_small;
  T angle;

  explicit ReducedAsin(T x) : is_small(abs(x) <= T(largest_reduced_sine)) {
    const T square = select(is_small, x * x, fma(abs(x), T(-0.5), T(0.5)));
    const T sine = select(is_small, x, sqrt(square));
    angle = fma(asin_tail(square), sine, sine);
  }
};

template <class T>
T asin(T x) {
  const auto [is_small, angle] = ReducedAsin(x);
  return select(is_small, angle, copysign(plus_quarter_turns(-2 * angle, T(1)), x));
}

template <class T>
T acos(T x) {
  const auto [is_small, angle] = ReducedAsin(x);
  return plus_quarter_turns(select(is_small, -angle, times_sign_of(2 * angle, x)),
                            select(is_small, T(1), select(x < 0, T(2), T(0))));
}

}  // namespace

extern "C" {

float __nv_asinf(float x) { return asin(x); }
float __nv_acosf(float x) { return acos(x); }
float __nv_atanf(float x) { return atan2(x, 1.0f); }
float __nv_atan2f(float y, float x) { return atan2(y, x); }

double __nv_asin(double x) { return asin(x); }
double __nv_acos(double x) { return acos(x); }
double __nv_atan(double x) { return atan2(x, 1.0); }
double __nv_atan2(double y, double x) { return atan2(y, x); }
}

}  // namespace lanewise::math
