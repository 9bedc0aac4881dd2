// Complex numbers as cuComplex and as cuda::std::complex, in both precisions.

#include <cuComplex.h>

#include <cuda/std/complex>

#include "../../scramble.h"

template <class Complex>
__global__ void classes(Complex (*out)[12]) {
  const int i = thread_number();
  const Complex a(scrambled_float(i) * 3, scrambled_float(i + 100) * 3);
  const Complex b(scrambled_float(i + 200) + 2, scrambled_float(i + 300));
  const Complex results[] = {a + b,  a * b,   a / b,  conj(a), {abs(a), arg(a)}, exp(a),
                             log(b), sqrt(a), sin(a), tanh(b), pow(b, a),        asinh(b)};
  for (int k = 0; k < 12; ++k) out[i][k] = results[k];
}

__global__ void c_style(cuComplex scale, cuComplex (*singles)[4], cuDoubleComplex (*doubles)[4]) {
  const int i = thread_number();
  const cuComplex a = make_cuComplex(scrambled_float(i), scrambled_float(i + 100));
  singles[i][0] = cuCmulf(scale, a);
  singles[i][1] = cuCdivf(cuCsubf(a, scale), make_cuFloatComplex(a.y * 1e30f, a.x * 1e30f));
  singles[i][2] = cuCfmaf(a, cuConjf(a), scale);
  singles[i][3] = make_cuComplex(cuCabsf(a), cuCimagf(cuCaddf(a, scale)));
  const cuDoubleComplex b = cuComplexFloatToDouble(a), c = make_cuDoubleComplex(1.0 / 3, i);
  doubles[i][0] = cuCmul(b, c);
  doubles[i][1] = cuCdiv(c, b);
  doubles[i][2] = cuCfma(b, c, c);
  doubles[i][3] = make_cuDoubleComplex(cuCabs(c), cuCreal(cuConj(b)));
}
