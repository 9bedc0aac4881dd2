// cuComplex.h with CuPy's class as the type, for `translate_cucomplex`.
#pragma once

#include <cupy/complex.cuh>

// In CuPy, arrays and kernels share the code for these two. So they round as NumPy's do.
template <class T>
__device__ T cupy_absolute(complex<T> a) {
  const T larger = fmax(fabs(a.real()), fabs(a.imag()));
  const T ratio = fmin(fabs(a.real()), fabs(a.imag())) / larger;
  return a == a && isfinite(larger) && larger > 0 ? sqrt(fma(ratio, ratio, T(1))) * larger : abs(a);
}

template <class T>
__device__ complex<T> cupy_divide(complex<T> a, complex<T> b) {
  const auto times = [](T x, T y) -> T {
    return sizeof(T) == 4 ? __fmul_rn(x, y) : __dmul_rn(x, y);
  };
  if (fabs(b.real()) < fabs(b.imag())) a = {a.imag(), -a.real()}, b = {b.imag(), -b.real()};
  const T ratio = b.imag() / b.real(), scale = 1 / (b.real() + times(b.imag(), ratio));
  return {(a.real() + times(a.imag(), ratio)) * scale, (a.imag() - times(a.real(), ratio)) * scale};
}

#define CUPY_COMPLEX(Complex, T, f)                                                           \
  typedef complex<T> Complex;                                                                 \
  inline __device__ Complex make_##Complex(T real, T imaginary) { return {real, imaginary}; } \
  inline __device__ T cuCreal##f(Complex a) { return a.real(); }                              \
  inline __device__ T cuCimag##f(Complex a) { return a.imag(); }                              \
  inline __device__ T cuCabs##f(Complex a) { return cupy_absolute(a); }                       \
  inline __device__ Complex cuConj##f(Complex a) { return conj(a); }                          \
  inline __device__ Complex cuCadd##f(Complex a, Complex b) { return a + b; }                 \
  inline __device__ Complex cuCsub##f(Complex a, Complex b) { return a - b; }                 \
  inline __device__ Complex cuCmul##f(Complex a, Complex b) { return a * b; }                 \
  inline __device__ Complex cuCdiv##f(Complex a, Complex b) { return cupy_divide(a, b); }     \
  inline __device__ Complex cuCfma##f(Complex a, Complex b, Complex c) { return a * b + c; }

CUPY_COMPLEX(cuFloatComplex, float, f)
CUPY_COMPLEX(cuDoubleComplex, double, )
#undef CUPY_COMPLEX

typedef cuFloatComplex cuComplex;

inline __device__ cuComplex make_cuComplex(float real, float imaginary) {
  return {real, imaginary};
}
inline __device__ cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return a; }
inline __device__ cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return a; }
