// Complex numbers in C's style.
#pragma once

#include <lanewise/vector_types.h>
#ifndef __CUDA__
#include <math.h>
#endif

// Division scales by the larger part of the divisor (Smith's method), to avoid overflow.
#define __LW_COMPLEX(Complex, T, f) \
  using Complex = T##2; \
  __LW_ANYWHERE Complex make_##Complex(T real, T imaginary) { return {real, imaginary}; } \
  __LW_ANYWHERE T cuCreal##f(Complex a) { return a.x; } \
  __LW_ANYWHERE T cuCimag##f(Complex a) { return a.y; } \
  __LW_ANYWHERE T cuCabs##f(Complex a) { return hypot(a.x, a.y); } \
  __LW_ANYWHERE Complex cuConj##f(Complex a) { return {a.x, -a.y}; } \
  __LW_ANYWHERE Complex cuCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; } \
  __LW_ANYWHERE Complex cuCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; } \
  __LW_ANYWHERE Complex cuCmul##f(Complex a, Complex b) { \
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; \
  } \
  __LW_ANYWHERE Complex cuCfma##f(Complex a, Complex b, Complex c) { \
    return {a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x}; \
  } \
  __LW_ANYWHERE Complex cuCdiv##f(Complex a, Complex b) { \
    if (fabs(b.x) < fabs(b.y)) a = {a.y, -a.x}, b = {b.y, -b.x}; \
    const T ratio = b.y / b.x, divisor = b.x + b.y * ratio; \
    return {(a.x + a.y * ratio) / divisor, (a.y - a.x * ratio) / divisor}; \
  }

__LW_COMPLEX(cuFloatComplex, float, f)
__LW_COMPLEX(cuDoubleComplex, double, )

using cuComplex = cuFloatComplex;

__LW_ANYWHERE cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
__LW_ANYWHERE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
__LW_ANYWHERE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) {
  return {float(a.x), float(a.y)};
}
