// Complex numbers in C's style. This is C as well as C++.
#pragma once

#include <lanewise/vector_types.h>
#ifndef __CUDA__
#include <math.h>
#endif

// Division scales by the larger part of the divisor (Smith's method), to avoid overflow.
#define __LW_COMPLEX(Complex, T, f) \
  typedef T##2 Complex; \
  __LW_ANYWHERE Complex make_##Complex(T real, T imaginary) { \
    return make_##T##2(real, imaginary); \
  } \
  __LW_ANYWHERE T cuCreal##f(Complex a) { return a.x; } \
  __LW_ANYWHERE T cuCimag##f(Complex a) { return a.y; } \
  __LW_ANYWHERE T cuCabs##f(Complex a) { return hypot##f(a.x, a.y); } \
  __LW_ANYWHERE Complex cuConj##f(Complex a) { return make_##Complex(a.x, -a.y); } \
  __LW_ANYWHERE Complex cuCadd##f(Complex a, Complex b) { \
    return make_##Complex(a.x + b.x, a.y + b.y); \
  } \
  __LW_ANYWHERE Complex cuCsub##f(Complex a, Complex b) { \
    return make_##Complex(a.x - b.x, a.y - b.y); \
  } \
  __LW_ANYWHERE Complex cuCmul##f(Complex a, Complex b) { \
    return make_##Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); \
  } \
  __LW_ANYWHERE Complex cuCfma##f(Complex a, Complex b, Complex c) { \
    return make_##Complex(a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x); \
  } \
  __LW_ANYWHERE Complex cuCdiv##f(Complex a, Complex b) { \
    if (fabs##f(b.x) < fabs##f(b.y)) a = make_##Complex(a.y, -a.x), b = make_##Complex(b.y, -b.x); \
    const T ratio = b.y / b.x, divisor = b.x + b.y * ratio; \
    return make_##Complex((a.x + a.y * ratio) / divisor, (a.y - a.x * ratio) / divisor); \
  }

__LW_COMPLEX(cuFloatComplex, float, f)
__LW_COMPLEX(cuDoubleComplex, double, )

typedef cuFloatComplex cuComplex;

__LW_ANYWHERE cuComplex make_cuComplex(float real, float imaginary) {
  return make_float2(real, imaginary);
}
__LW_ANYWHERE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) {
  return make_double2(a.x, a.y);
}
__LW_ANYWHERE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) {
  return make_float2((float)a.x, (float)a.y);
}
