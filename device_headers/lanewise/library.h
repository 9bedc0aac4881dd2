// Every function that a back end's math library must define, under libdevice's names. All are pure.
#pragma once

// clang-format off
// Each list applies X to the double-precision name; the single-precision one ends in f.
#define __LW_UNARY_FUNCTIONS(X) \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(cos) X(cosh) X(cospi) \
  X(cyl_bessel_i0) X(cyl_bessel_i1) X(erf) X(erfc) X(erfcinv) X(erfcx) X(erfinv) X(exp) X(exp10) \
  X(exp2) X(expm1) X(j0) X(j1) X(lgamma) X(log) X(log10) X(log1p) X(log2) X(logb) X(normcdf) \
  X(normcdfinv) X(rcbrt) X(rsqrt) X(sin) X(sinh) X(sinpi) X(tan) X(tanh) X(tgamma) X(y0) X(y1)
#define __LW_BINARY_FUNCTIONS(X) \
  X(atan2) X(fdim) X(fmod) X(hypot) X(nextafter) X(pow) X(remainder) X(rhypot)

// The approximate intrinsics, which exist in single precision only.
#define __LW_FAST_FUNCTIONS(X) \
  X(cosf) X(exp10f) X(expf) X(log10f) X(log2f) X(logf) X(sinf) X(tanf) X(tanhf)

// Conversions that can round, as X(name, To, From, mode).
#define __LW_ROUNDING_CONVERSIONS(X, mode) \
  X(double2float, float, double, mode) X(int2float, float, int, mode) \
  X(uint2float, float, unsigned, mode) X(ll2float, float, long long, mode) \
  X(ull2float, float, unsigned long long, mode) X(ll2double, double, long long, mode) \
  X(ull2double, double, unsigned long long, mode)
// clang-format on

#define __LW_PURE extern "C" __attribute__((device, const, nothrow))

#define __LW_DECLARE_UNARY(name) \
  __LW_PURE float __nv_##name##f(float); \
  __LW_PURE double __nv_##name(double);
#define __LW_DECLARE_BINARY(name) \
  __LW_PURE float __nv_##name##f(float, float); \
  __LW_PURE double __nv_##name(double, double);
#define __LW_DECLARE_FAST(name) __LW_PURE float __nv_fast_##name(float);
#define __LW_DECLARE_CONVERSION(name, To, From, mode) __LW_PURE To __nv_##name##_##mode(From);

#define __LW_DECLARE_OTHERS(T, f) \
  __LW_PURE int __nv_ilogb##f(T); \
  __LW_PURE T __nv_ldexp##f(T, int); \
  __LW_PURE T __nv_powi##f(T, int); \
  __LW_PURE T __nv_jn##f(int, T); \
  __LW_PURE T __nv_yn##f(int, T); \
  __LW_PURE T __nv_norm3d##f(T, T, T); \
  __LW_PURE T __nv_rnorm3d##f(T, T, T); \
  __LW_PURE T __nv_norm4d##f(T, T, T, T); \
  __LW_PURE T __nv_rnorm4d##f(T, T, T, T);

#define __LW_DECLARE_ARITHMETIC(T, letter, fma, mode) \
  __LW_PURE T __nv_##letter##add_##mode(T, T); \
  __LW_PURE T __nv_##letter##sub_##mode(T, T); \
  __LW_PURE T __nv_##letter##mul_##mode(T, T); \
  __LW_PURE T __nv_##letter##div_##mode(T, T); \
  __LW_PURE T __nv_##letter##rcp_##mode(T); \
  __LW_PURE T __nv_##letter##sqrt_##mode(T); \
  __LW_PURE T __nv_##fma##_##mode(T, T, T);
#define __LW_DECLARE_DIRECTED(mode) \
  __LW_DECLARE_ARITHMETIC(float, f, fmaf, mode) \
  __LW_DECLARE_ARITHMETIC(double, d, fma, mode) \
  __LW_ROUNDING_CONVERSIONS(__LW_DECLARE_CONVERSION, mode)

__LW_UNARY_FUNCTIONS(__LW_DECLARE_UNARY)
__LW_BINARY_FUNCTIONS(__LW_DECLARE_BINARY)
__LW_FAST_FUNCTIONS(__LW_DECLARE_FAST)
__LW_DECLARE_OTHERS(float, f)
__LW_DECLARE_OTHERS(double, )
__LW_DECLARE_DIRECTED(rz)
__LW_DECLARE_DIRECTED(ru)
__LW_DECLARE_DIRECTED(rd)

__LW_PURE float __nv_fast_fdividef(float, float);
__LW_PURE float __nv_fast_powf(float, float);
__LW_PURE float __nv_frsqrt_rn(float);
