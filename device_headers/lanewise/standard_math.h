// Puts the device's math functions in namespace std.
#pragma once

#define __LW_USE(name) using ::name;
#define __LW_USE_WITH_FLOAT(name) using ::name, ::name##f;
// clang-format off
#define __LW_STANDARD_FUNCTIONS(X) \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atan2) X(atanh) X(cbrt) X(copysign) X(cos) X(cosh) \
  X(erf) X(erfc) X(exp) X(exp2) X(expm1) X(fdim) X(fma) X(fmax) X(fmin) X(fmod) X(frexp) X(hypot) \
  X(ilogb) X(ldexp) X(lgamma) X(llrint) X(llround) X(log) X(log10) X(log1p) X(log2) X(logb) \
  X(lrint) X(lround) X(modf) X(nan) X(nextafter) X(pow) X(remainder) X(remquo) X(scalbln) \
  X(scalbn) X(sin) X(sinh) X(tan) X(tanh) X(tgamma)
// clang-format on

namespace std {
using ::abs, ::isfinite, ::isinf, ::isnan, ::isnormal, ::signbit;
__LW_STANDARD_FUNCTIONS(__LW_USE_WITH_FLOAT)
__LW_EXACT_FUNCTIONS(__LW_USE_WITH_FLOAT)
}  // namespace std
