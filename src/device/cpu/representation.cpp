// Exact functions of a number's bits.

#include "logarithm.h"

namespace lanewise::math {
namespace {

template <class T>
T logb(T x) {
  const auto [exponent, fraction] = decompose(abs(x));
  return with_special_logarithms(abs(x), exponent - select(fraction < 0, T(1), T(0)));
}

// As in CUDA, a NaN gives the lowest integer.
template <class T>
Int32 ilogb(T x) {
  const T exponent = logb(x);
  if (is_finite(exponent)) return static_cast<Int32>(exponent);
  return select(exponent > 0, __INT_MAX__, -__INT_MAX__ - 1);
}

double power_of_two(Int32 n) { return from_bits(static_cast<UInt64>(n + 1023) << 52); }

// The largest step comes last, so that a denormal result is rounded only once.
double ldexp(double x, Int32 n) {
  const Int32 last = clamp(n, -1022, 1023);
  const Int32 rest = clamp(n, -2200, 2200) - last;
  return x * power_of_two(rest >> 1) * power_of_two(rest - (rest >> 1)) * power_of_two(last);
}

template <class T>
T nextafter(T x, T toward) {
  const auto bits = to_bits(x);
  const T neighbour = from_bits(select((x < toward) == (x > 0), bits + 1, bits - 1));
  const T moved = select(x == 0, copysign(from_bits(decltype(bits){1}), toward), neighbour);
  return select(any(is_nan(x), is_nan(toward)), x + toward, select(x == toward, toward, moved));
}

}  // namespace

extern "C" {

float __nv_logbf(float x) { return logb(x); }
Int32 __nv_ilogbf(float x) { return ilogb(x); }
float __nv_ldexpf(float x, Int32 n) { return x * power_of_two(clamp(n, -400, 400)); }
float __nv_nextafterf(float x, float toward) { return nextafter(x, toward); }

double __nv_logb(double x) { return logb(x); }
Int32 __nv_ilogb(double x) { return ilogb(x); }
double __nv_ldexp(double x, Int32 n) { return ldexp(x, n); }
double __nv_nextafter(double x, double toward) { return nextafter(x, toward); }
}

}  // namespace lanewise::math
