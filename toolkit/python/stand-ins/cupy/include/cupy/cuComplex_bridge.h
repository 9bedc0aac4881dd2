// cuComplex.h with CuPy's class as the type, for `translate_cucomplex`.
#pragma once

#include <cupy/complex.cuh>

#define CUPY_COMPLEX(Complex, T, f)                                                       \
  typedef complex<T> Complex;                                                             \
  __LW_ANYWHERE Complex make_##Complex(T real, T imaginary) { return {real, imaginary}; } \
  __LW_ANYWHERE T cuCreal##f(Complex a) { return a.real(); }                              \
  __LW_ANYWHERE T cuCimag##f(Complex a) { return a.imag(); }                              \
  __LW_ANYWHERE T cuCabs##f(Complex a) { return abs(a); }                                 \
  __LW_ANYWHERE Complex cuConj##f(Complex a) { return conj(a); }                          \
  __LW_ANYWHERE Complex cuCadd##f(Complex a, Complex b) { return a + b; }                 \
  __LW_ANYWHERE Complex cuCsub##f(Complex a, Complex b) { return a - b; }                 \
  __LW_ANYWHERE Complex cuCmul##f(Complex a, Complex b) { return a * b; }                 \
  __LW_ANYWHERE Complex cuCdiv##f(Complex a, Complex b) { return a / b; }                 \
  __LW_ANYWHERE Complex cuCfma##f(Complex a, Complex b, Complex c) { return a * b + c; }

CUPY_COMPLEX(cuFloatComplex, float, f)
CUPY_COMPLEX(cuDoubleComplex, double, )
#undef CUPY_COMPLEX

typedef cuFloatComplex cuComplex;

__LW_ANYWHERE cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
__LW_ANYWHERE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return a; }
__LW_ANYWHERE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return a; }
