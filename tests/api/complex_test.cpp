#include <complex>

#include "support/device_test.h"

namespace lanewise {
namespace {

using namespace std::complex_literals;
using test::throws;
using testing::ElementsAre;

class Complex : public test::DeviceTest {};
LANEWISE_ON_CPU_AND_GPU(Complex);

TEST_P(Complex, EveryLibrarysTypeIsAScalarAndAnElement) {
  const Program program = compile(R"(
    #include <complex>
    #include <cuComplex.h>
    #include <cuda/std/complex>
    #include <cupy/complex.cuh>
    template <class Single, class Double>
    __device__ void store(Single a, Double b, Single* x, Double* y) { x[1] = x[0], x[0] = a, *y = b; }
    #define KERNEL(name, Single, Double) \
      __global__ void name(char, Single a, Double b, Single* x, Double* y) { store(a, b, x, y); }
    KERNEL(c_style, cuComplex, cuDoubleComplex)
    KERNEL(standard, std::complex<float>, std::complex<double>)
    KERNEL(libcudacxx, cuda::std::complex<float>, cuda::std::complex<double>)
    KERNEL(cupy, complex<float>, thrust::complex<double>))");
  for (const char* name : {"c_style", "standard", "libcudacxx", "cupy"}) {
    SCOPED_TRACE(name);
    const Kernel store = program.kernel(name);
    EXPECT_EQ(store.signature().parameters[1].type.kind, Type::Kind::complex);
    const auto x = device().upload(std::vector{7.0F + 8.0if, 0.0if});
    const auto y = device().zeros<std::complex<double>>(1);
    store.launch({}, 0, 0.1 - 2.0i, 3.0F + 4.0if, x, y);
    EXPECT_THAT(x.download(), ElementsAre(0.1F - 2.0if, 7.0F + 8.0if));
    EXPECT_THAT(y.download(), ElementsAre(3.0 + 4.0i));
    store.launch({}, 0, 5, Argument::fields({{"imag", 1}, {"real", 0.1}}), x, y);
    EXPECT_EQ(x.download()[0], 5.0F);
    EXPECT_THAT(y.download(), ElementsAre(0.1 + 1.0i));

    EXPECT_THAT([&] { store.launch({}, 0, 0, 0, y, y); },
                throws<UsageError>("argument 4", "got a buffer of complex128"));
    EXPECT_THAT([&] { store.launch({}, 0, 1e300i, 0, x, y); },
                throws<UsageError>("a.imag", "does not fit"));
    EXPECT_THAT([&] { store.launch({}, 1.0i, 0, 0, x, y); },
                throws<UsageError>("expected an integer, got a complex number"));
  }
}

TEST_P(Complex, SuitsAnyPairOfFloats) {
  const auto out = device().zeros<std::complex<float>>(1);
  kernel("__global__ void k(float2 a, float* out) { out[0] = a.y, out[1] = a.x; }")
      .launch({}, 1.0 + 2.0i, out);
  EXPECT_THAT(out.download(), ElementsAre(2.0F + 1.0if));
}

TEST_P(Complex, CuPysFunctionsAgreeWithTheStandardLibrary) {
  const std::complex<double> a = 0.75 - 1.5i;
  const std::complex<double> b = 0.75 + 0.5i;
  const std::vector<std::complex<double>> expected{
      a * b + 2.0, a / b,        exp(a),  log(a), sqrt(a), pow(a, b), tanh(a),   acos(a),
      abs(a),      log(1.0 + a), conj(a), -1.5,   a,       b,         1.0 - 2.0i};
  const auto out = device().zeros<std::complex<double>>(expected.size());
  kernel(R"(
    #include <cupy/complex.cuh>
    __global__ void k(complex<double> a, complex<double> b, complex<double>* out) {
      const complex<double> results[] = {
          a * b + 2, a / b, exp(a), log(a), sqrt(a), pow(a, b), tanh(a), acos(a),
          abs(a), log1p(a), conj(a), imag(a), min(a, b), a < b && !isnan(a) ? b : a, rint(a)};
      for (const auto& result : results) *out++ = result;
    })")
      .launch({}, a, b, out);
  const auto got = out.download();
  for (std::size_t i = 0; i < got.size(); ++i) {
    EXPECT_LE(abs(got[i] - expected[i]), 2e-15 * abs(expected[i])) << i;
  }
}

}  // namespace
}  // namespace lanewise
