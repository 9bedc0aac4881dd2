// CuPy's complex<T>: Thrust's class in the global namespace, with what NumPy's functions need.
#pragma once

#include <thrust/complex.h>

namespace thrust {

template <class T>
__LW_ANYWHERE T real(const complex<T>& z) {
  return z.real();
}
template <class T>
__LW_ANYWHERE T imag(const complex<T>& z) {
  return z.imag();
}

// By real parts and then imaginary ones. Nothing is less or greater than a number with a NaN.
#define __LW_COMPLEX_ORDER(op, strict) \
  template <class T> \
  __LW_ANYWHERE bool operator op(const complex<T>& a, const complex<T>& b) { \
    if (a != a || b != b) return false; \
    return a.real() strict b.real() || (a.real() == b.real() && a.imag() op b.imag()); \
  } \
  template <class T> \
  __LW_ANYWHERE bool operator op(const complex<T>& a, const T& b) { \
    return a op complex<T>(b); \
  } \
  template <class T> \
  __LW_ANYWHERE bool operator op(const T& a, const complex<T>& b) { \
    return complex<T>(a) op b; \
  }

__LW_COMPLEX_ORDER(<, <)
__LW_COMPLEX_ORDER(<=, <)
__LW_COMPLEX_ORDER(>, >)
__LW_COMPLEX_ORDER(>=, >)

}  // namespace thrust

using thrust::abs, thrust::acos, thrust::acosh, thrust::arg, thrust::asin, thrust::asinh,
    thrust::atan, thrust::atanh, thrust::complex, thrust::conj, thrust::cos, thrust::cosh,
    thrust::exp, thrust::imag, thrust::log, thrust::log10, thrust::norm, thrust::polar, thrust::pow,
    thrust::real, thrust::sin, thrust::sinh, thrust::sqrt, thrust::tan, thrust::tanh;

#define __LW_COMPLEX_FUNCTION(Result, name, ...) \
  template <class T> \
  __LW_ANYWHERE Result name(complex<T> z) { \
    return __VA_ARGS__; \
  }

__LW_COMPLEX_FUNCTION(bool, isnan, isnan(z.real()) || isnan(z.imag()))
__LW_COMPLEX_FUNCTION(bool, isinf, isinf(z.real()) || isinf(z.imag()))
__LW_COMPLEX_FUNCTION(bool, isfinite, isfinite(z.real()) && isfinite(z.imag()))
__LW_COMPLEX_FUNCTION(complex<T>, rint, {rint(z.real()), rint(z.imag())})
__LW_COMPLEX_FUNCTION(complex<T>, log1p, log(z + T(1)))
__LW_COMPLEX_FUNCTION(complex<T>, log2, log(z) / log(T(2)))
__LW_COMPLEX_FUNCTION(complex<T>, expm1, exp(z) - T(1))

// As in NumPy, a NaN wins.
template <class T>
__LW_ANYWHERE complex<T> min(complex<T> a, complex<T> b) {
  return isnan(a) || a <= b ? a : b;
}
template <class T>
__LW_ANYWHERE complex<T> max(complex<T> a, complex<T> b) {
  return isnan(a) || a >= b ? a : b;
}
