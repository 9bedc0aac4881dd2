#pragma once

// Functions from other libraries, which the loader resolves.

// SLEEF's deterministic functions give the same bits as their vector forms. `bound` is the error
// in tenths of an ULP.
#define LANEWISE_SLEEF(name, type, letter, bound, ...) \
  [[gnu::const]] type name(__VA_ARGS__) asm("Sleef_finz_" #name #letter "1_u" #bound "purecfma");
#define LANEWISE_SLEEF_UNARY(name, bound)      \
  LANEWISE_SLEEF(name, float, f, bound, float) \
  LANEWISE_SLEEF(name, double, d, bound, double)

namespace lanewise::math::sleef {

LANEWISE_SLEEF_UNARY(acosh, 10)
LANEWISE_SLEEF_UNARY(asinh, 10)
LANEWISE_SLEEF_UNARY(atanh, 10)
LANEWISE_SLEEF_UNARY(cbrt, 10)
LANEWISE_SLEEF_UNARY(cos, 10)
LANEWISE_SLEEF_UNARY(exp10, 10)
LANEWISE_SLEEF_UNARY(exp2, 10)
LANEWISE_SLEEF_UNARY(lgamma, 10)
LANEWISE_SLEEF_UNARY(log10, 10)
LANEWISE_SLEEF_UNARY(log1p, 10)
LANEWISE_SLEEF_UNARY(log2, 10)
LANEWISE_SLEEF_UNARY(sin, 10)
LANEWISE_SLEEF_UNARY(tan, 10)
LANEWISE_SLEEF_UNARY(tgamma, 10)

}  // namespace lanewise::math::sleef

// The C library is called once for each thread, so it is the last resort.
namespace lanewise::math::libm {

[[gnu::const]] double fmod(double, double) asm("fmod");
[[gnu::const]] double remainder(double, double) asm("remainder");
[[gnu::const]] double lgamma(double) asm("lgamma");
[[gnu::const]] double tgamma(double) asm("tgamma");
[[gnu::const]] double j0(double) asm("j0");
[[gnu::const]] double j1(double) asm("j1");
[[gnu::const]] double jn(int, double) asm("jn");
[[gnu::const]] double y0(double) asm("y0");
[[gnu::const]] double y1(double) asm("y1");
[[gnu::const]] double yn(int, double) asm("yn");

}  // namespace lanewise::math::libm
