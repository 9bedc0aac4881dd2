// Floating-point intrinsics: approximations, explicit rounding, conversions and bit casts.
#pragma once

#include <lanewise/math.h>

#define __LW_FAST(name) \
  __LW_DEVICE float __##name(float x) { return __nv_fast_##name(x); }
__LW_FAST_FUNCTIONS(__LW_FAST)

__LW_DEVICE float __powf(float x, float y) { return __nv_fast_powf(x, y); }
__LW_DEVICE float __fdividef(float x, float y) { return __nv_fast_fdividef(x, y); }
__LW_DEVICE void __sincosf(float x, float* s, float* c) { *s = __sinf(x), *c = __cosf(x); }
__LW_DEVICE float __saturatef(float x) { return __nvvm_saturate_f(x); }
__LW_DEVICE float __frsqrt_rn(float x) { return __nv_frsqrt_rn(x); }

#define __LW_NEAREST(T, letter, fma) \
  __LW_DEVICE T __##letter##add_rn(T x, T y) { \
    __LW_AS_WRITTEN \
    return x + y; \
  } \
  __LW_DEVICE T __##letter##sub_rn(T x, T y) { \
    __LW_AS_WRITTEN \
    return x - y; \
  } \
  __LW_DEVICE T __##letter##mul_rn(T x, T y) { \
    __LW_AS_WRITTEN \
    return x * y; \
  } \
  __LW_DEVICE T __##letter##div_rn(T x, T y) { \
    __LW_AS_WRITTEN \
    return x / y; \
  } \
  __LW_DEVICE T __##letter##rcp_rn(T x) { \
    __LW_AS_WRITTEN \
    return 1 / x; \
  } \
  __LW_DEVICE T __##fma##_rn(T x, T y, T z) { return fma(x, y, z); }
#define __LW_NEAREST_CONVERSION(name, To, From, mode) \
  __LW_DEVICE To __##name##_##mode(From x) { return To(x); }

__LW_NEAREST(float, f, fmaf)
__LW_NEAREST(double, d, fma)
__LW_ROUNDING_CONVERSIONS(__LW_NEAREST_CONVERSION, rn)
__LW_NEAREST_CONVERSION(int2double, double, int, rn)
__LW_NEAREST_CONVERSION(uint2double, double, unsigned, rn)
__LW_DEVICE float __fsqrt_rn(float x) {
  __LW_AS_WRITTEN
  return __builtin_sqrtf(x);
}
__LW_DEVICE double __dsqrt_rn(double x) { return sqrt(x); }
__LW_DEVICE float __fmaf_ieee_rn(float x, float y, float z) { return fmaf(x, y, z); }

#define __LW_DIRECTED_ARITHMETIC(T, letter, fma, mode) \
  __LW_DEVICE T __##letter##add_##mode(T x, T y) { return __nv_##letter##add_##mode(x, y); } \
  __LW_DEVICE T __##letter##sub_##mode(T x, T y) { return __nv_##letter##sub_##mode(x, y); } \
  __LW_DEVICE T __##letter##mul_##mode(T x, T y) { return __nv_##letter##mul_##mode(x, y); } \
  __LW_DEVICE T __##letter##div_##mode(T x, T y) { return __nv_##letter##div_##mode(x, y); } \
  __LW_DEVICE T __##letter##rcp_##mode(T x) { return __nv_##letter##rcp_##mode(x); } \
  __LW_DEVICE T __##letter##sqrt_##mode(T x) { return __nv_##letter##sqrt_##mode(x); } \
  __LW_DEVICE T __##fma##_##mode(T x, T y, T z) { return __nv_##fma##_##mode(x, y, z); }
#define __LW_DIRECTED_CONVERSION(name, To, From, mode) \
  __LW_DEVICE To __##name##_##mode(From x) { return __nv_##name##_##mode(x); }
#define __LW_DIRECTED(mode) \
  __LW_DIRECTED_ARITHMETIC(float, f, fmaf, mode) \
  __LW_DIRECTED_ARITHMETIC(double, d, fma, mode) \
  __LW_ROUNDING_CONVERSIONS(__LW_DIRECTED_CONVERSION, mode) \
  __LW_DEVICE float __fmaf_ieee_##mode(float x, float y, float z) { return __fmaf_##mode(x, y, z); }

__LW_DIRECTED(rz)
__LW_DIRECTED(ru)
__LW_DIRECTED(rd)

// The cast saturates, and the GPU's assembler merges it with the rounding before it.
#define __LW_TO_INTEGER(name, To, From) \
  __LW_DEVICE To name##_rn(From x) { return (To)rint(x); } \
  __LW_DEVICE To name##_rz(From x) { return (To)x; } \
  __LW_DEVICE To name##_ru(From x) { return (To)ceil(x); } \
  __LW_DEVICE To name##_rd(From x) { return (To)floor(x); }
#define __LW_TO_INTEGERS(T) \
  __LW_TO_INTEGER(__##T##2int, int, T) \
  __LW_TO_INTEGER(__##T##2uint, unsigned, T) \
  __LW_TO_INTEGER(__##T##2ll, long long, T) \
  __LW_TO_INTEGER(__##T##2ull, unsigned long long, T)

__LW_TO_INTEGERS(float)
__LW_TO_INTEGERS(double)

__LW_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
__LW_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
__LW_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
__LW_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
__LW_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
__LW_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
__LW_DEVICE int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
__LW_DEVICE int __double2loint(double x) { return int(__double_as_longlong(x)); }
__LW_DEVICE double __hiloint2double(int high, int low) {
  return __longlong_as_double((unsigned long long)high << 32 | unsigned(low));
}

__LW_DEVICE int __isnanf(float x) { return isnan(x); }
__LW_DEVICE int __isinff(float x) { return isinf(x); }
__LW_DEVICE int __finitef(float x) { return isfinite(x); }
__LW_DEVICE int __signbitf(float x) { return signbit(x); }
__LW_DEVICE int __isnan(double x) { return isnan(x); }
__LW_DEVICE int __isinf(double x) { return isinf(x); }
__LW_DEVICE int __finite(double x) { return isfinite(x); }
__LW_DEVICE int __signbit(double x) { return signbit(x); }
