// CUDA's math API. Operations with one right answer are LLVM's own; the rest call the library.
#pragma once

#include <lanewise/library.h>

// Defines name##f and the overloads of name. Integers and mixed types compute in double.
#define __LW_UNARY(name, for_float, for_double) \
  __LW_STANDARD auto name##f(float x) { return for_float(x); } \
  __LW_STANDARD auto name(float x) { return for_float(x); } \
  __LW_STANDARD auto name(double x) { return for_double(x); } \
  template <class T, __lanewise::if_numbers<int, T> = 0> \
  __LW_STANDARD auto name(T x) { \
    return for_double(double(x)); \
  }

#define __LW_BINARY(name, for_float, for_double) \
  __LW_STANDARD float name##f(float x, float y) { return for_float(x, y); } \
  __LW_STANDARD float name(float x, float y) { return for_float(x, y); } \
  __LW_STANDARD double name(double x, double y) { return for_double(x, y); } \
  template <class _X, class _Y> \
  __LW_STANDARD __lanewise::if_numbers<double, _X, _Y> name(_X x, _Y y) { \
    return for_double(x, y); \
  }

#define __LW_LIBRARY_UNARY(name) __LW_UNARY(name, __nv_##name##f, __nv_##name)
#define __LW_LIBRARY_BINARY(name) __LW_BINARY(name, __nv_##name##f, __nv_##name)
#define __LW_EXACT_UNARY(name) __LW_UNARY(name, __builtin_##name##f, __builtin_##name)
#define __LW_EXACT_FUNCTIONS(X) \
  X(ceil) X(fabs) X(floor) X(nearbyint) X(rint) X(round) X(sqrt) X(trunc)

__LW_UNARY_FUNCTIONS(__LW_LIBRARY_UNARY)
__LW_BINARY_FUNCTIONS(__LW_LIBRARY_BINARY)
__LW_EXACT_FUNCTIONS(__LW_EXACT_UNARY)
__LW_LIBRARY_UNARY(ilogb)
__LW_UNARY(lrint, (long)rint, (long)rint)
__LW_UNARY(llrint, (long long)rint, (long long)rint)
__LW_UNARY(lround, (long)round, (long)round)
__LW_UNARY(llround, (long long)round, (long long)round)
__LW_BINARY(copysign, __builtin_copysignf, __builtin_copysign)
// Unlike LLVM's minnum, these order -0 below +0, as the GPU does.
__LW_BINARY(fmin, __builtin_fminimum_numf, __builtin_fminimum_num)
__LW_BINARY(fmax, __builtin_fmaximum_numf, __builtin_fmaximum_num)

#define __LW_PREDICATE(name, test) \
  __LW_STANDARD constexpr bool name(float x) { return test; } \
  __LW_STANDARD constexpr bool name(double x) { return test; } \
  template <class T> \
  __LW_STANDARD constexpr __lanewise::if_numbers<bool, T> name(T x) { \
    return name(double(x)); \
  }

__LW_PREDICATE(isnan, x != x)
__LW_PREDICATE(isinf, __builtin_elementwise_abs(x) == __builtin_inff())
__LW_PREDICATE(isfinite, __builtin_elementwise_abs(x) < __builtin_inff())
__LW_PREDICATE(isnormal, __builtin_isnormal(x))
__LW_PREDICATE(signbit, __builtin_signbit(x))

namespace __lanewise {

__LW_STANDARD float scale(float x, int exponent) { return __nv_ldexpf(x, exponent); }
__LW_STANDARD double scale(double x, int exponent) { return __nv_ldexp(x, exponent); }

template <class T>
__LW_STANDARD T split_exponent(T x, int* exponent) {
  *exponent = x != 0 && isfinite(x) ? ilogb(x) + 1 : 0;
  return scale(x, -*exponent);
}

template <class T>
__LW_STANDARD T split_fraction(T x, T* whole) {
  *whole = trunc(x);
  return copysign(isinf(x) ? T(0) : x - *whole, x);
}

// Gives the low three bits of the quotient. Reducing by 8y first keeps the division exact.
template <class T>
__LW_STANDARD T remainder_and_quotient(T x, T y, int* quotient) {
  const T reduced = fmod(fabs(x), 8 * fabs(y));
  const T count = reduced / fabs(y) - remainder(reduced, fabs(y)) / fabs(y);
  const int bits = isfinite(count) ? int(rint(count)) & 7 : 0;
  *quotient = signbit(x) == signbit(y) ? bits : -bits;
  return remainder(x, y);
}

// Scales by a power of two, so that the squares neither overflow nor vanish.
template <class T>
__LW_STANDARD T length(int count, const T* values) {
  T largest = 0;
  for (int i = 0; i < count; ++i) largest = fmax(largest, fabs(values[i]));
  if (isinf(largest)) return largest;
  const int exponent = largest == 0 ? 0 : ilogb(largest);
  T sum = 0;
  for (int i = 0; i < count; ++i) {
    const T scaled = scale(values[i], -exponent);
    sum = __builtin_elementwise_fma(scaled, scaled, sum);
  }
  return scale(sqrt(sum), exponent);
}

__LW_STANDARD int clamp_exponent(long n) { return n < -99999 ? -99999 : n > 99999 ? 99999 : n; }

}  // namespace __lanewise

// The functions with other signatures. `f` ends the public names and `library_f` the library's.
#define __LW_OTHER_FUNCTIONS(T, f, library_f) \
  __LW_STANDARD T fma##f(T x, T y, T z) { return __builtin_elementwise_fma(x, y, z); } \
  __LW_STANDARD T ldexp##f(T x, int n) { return __lanewise::scale(x, n); } \
  __LW_STANDARD T scalbn##f(T x, int n) { return ldexp##f(x, n); } \
  __LW_STANDARD T scalbln##f(T x, long n) { return ldexp##f(x, __lanewise::clamp_exponent(n)); } \
  __LW_STANDARD T frexp##f(T x, int* n) { return __lanewise::split_exponent(x, n); } \
  __LW_STANDARD T modf##f(T x, T* whole) { return __lanewise::split_fraction(x, whole); } \
  __LW_STANDARD T remquo##f(T x, T y, int* n) { \
    return __lanewise::remainder_and_quotient(x, y, n); \
  } \
  /* The GPU's library overflows to NaN where x is so small that the result vanishes. */ \
  __LW_STANDARD T jn##f(int n, T x) { \
    const T result = __nv_jn##library_f(n, x); \
    return result != result && n > 1 && x > -1 && x < 1 ? 0 : result; \
  } \
  __LW_STANDARD T yn##f(int n, T x) { return __nv_yn##library_f(n, x); } \
  __LW_STANDARD void sincos##f(T x, T* s, T* c) { *s = sin(x), *c = cos(x); } \
  __LW_STANDARD void sincospi##f(T x, T* s, T* c) { *s = sinpi(x), *c = cospi(x); }

__LW_OTHER_FUNCTIONS(float, f, f)
__LW_OTHER_FUNCTIONS(float, , f)
__LW_OTHER_FUNCTIONS(double, , )

#define __LW_NORMS(T, f) \
  __LW_STANDARD T norm3d##f(T x, T y, T z) { return __nv_norm3d##f(x, y, z); } \
  __LW_STANDARD T rnorm3d##f(T x, T y, T z) { return __nv_rnorm3d##f(x, y, z); } \
  __LW_STANDARD T norm4d##f(T x, T y, T z, T w) { return __nv_norm4d##f(x, y, z, w); } \
  __LW_STANDARD T rnorm4d##f(T x, T y, T z, T w) { return __nv_rnorm4d##f(x, y, z, w); } \
  __LW_STANDARD T norm##f(int n, const T* p) { return __lanewise::length(n, p); } \
  __LW_STANDARD T rnorm##f(int n, const T* p) { return 1 / norm##f(n, p); }

__LW_NORMS(float, f)
__LW_NORMS(double, )

template <class _X, class _Y, class _Z>
__LW_STANDARD __lanewise::if_numbers<double, _X, _Y, _Z> fma(_X x, _Y y, _Z z) {
  return __builtin_fma(x, y, z);
}
template <class T>
__LW_STANDARD __lanewise::if_numbers<double, T> ldexp(T x, int n) {
  return __nv_ldexp(x, n);
}

// NVRTC has these two. With nvcc they are the standard's, which compute in double.
#ifdef __LW_JIT
__LW_STANDARD float pow(float x, int n) { return __nv_powif(x, n); }
__LW_STANDARD double pow(double x, int n) { return __nv_powi(x, n); }
#endif
__LW_STANDARD float fdividef(float x, float y) { return x / y; }
__LW_STANDARD float nanf(const char*) { return __builtin_nanf(""); }
__LW_STANDARD double nan(const char*) { return __builtin_nan(""); }

// Negating the most negative integer wraps, as on the GPU.
#define __LW_ABS(name, T) \
  __LW_STANDARD constexpr T name(T x) { return __builtin_elementwise_abs(x); }

__LW_ABS(abs, int)
__LW_ABS(abs, long)
__LW_ABS(abs, long long)
__LW_ABS(abs, float)
__LW_ABS(abs, double)
__LW_ABS(labs, long)
__LW_ABS(llabs, long long)

// The host's version is a template, so that a source may define its own.
#ifdef __LW_JIT
#define __LW_CHOICE(specifier, Result, name, X, Y, ...) \
  __LW_ANYWHERE specifier Result name(X x, Y y) { return __VA_ARGS__; }
#else
#define __LW_CHOICE(specifier, Result, name, X, Y, ...) \
  __LW_DEVICE specifier Result name(X x, Y y) { return __VA_ARGS__; } \
  template <class = void> \
  __host__ specifier Result name(X x, Y y) { \
    return __VA_ARGS__; \
  }
#endif
#define __LW_MIN_MAX(prefix, Result, X, Y) \
  __LW_CHOICE(constexpr, Result, prefix##min, X, Y, \
              __builtin_elementwise_min((Result)x, (Result)y)) \
  __LW_CHOICE(constexpr, Result, prefix##max, X, Y, __builtin_elementwise_max((Result)x, (Result)y))
#define __LW_INTEGER_MIN_MAX(T) \
  __LW_MIN_MAX(, T, T, T) \
  __LW_MIN_MAX(, unsigned T, unsigned T, unsigned T) \
  __LW_MIN_MAX(, unsigned T, unsigned T, T) \
  __LW_MIN_MAX(, unsigned T, T, unsigned T)
#define __LW_REAL_MIN_MAX(Result, X, Y) \
  __LW_CHOICE(, Result, min, X, Y, __builtin_elementwise_minimumnum((Result)x, (Result)y)) \
  __LW_CHOICE(, Result, max, X, Y, __builtin_elementwise_maximumnum((Result)x, (Result)y))

__LW_INTEGER_MIN_MAX(int)
__LW_INTEGER_MIN_MAX(long)
__LW_INTEGER_MIN_MAX(long long)
__LW_MIN_MAX(u, unsigned, unsigned, unsigned)
__LW_MIN_MAX(ll, long long, long long, long long)
__LW_MIN_MAX(ull, unsigned long long, unsigned long long, unsigned long long)
__LW_REAL_MIN_MAX(float, float, float)
__LW_REAL_MIN_MAX(double, double, double)
__LW_REAL_MIN_MAX(double, float, double)
__LW_REAL_MIN_MAX(double, double, float)
