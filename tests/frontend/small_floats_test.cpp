// The 4-bit and 6-bit floats. Those of 8 bits are checked against a GPU's in conformance/numerics.

#include <cmath>

#include "frontend/evaluate.h"

namespace lanewise {
namespace {

struct Format {
  const char *family, *name, *constant;
  int exponent, fraction;

  unsigned sign() const { return 1U << (exponent + fraction); }

  double value(unsigned code) const {
    const int field = static_cast<int>(code % sign() >> fraction), one = 1 << fraction;
    const int bias = (1 << (exponent - 1)) - 1;
    const double size =
        std::ldexp(code % one + (field > 0 ? one : 0), std::max(field, 1) - bias - fraction);
    return (code & sign()) != 0 ? -size : size;
  }

  unsigned code(double x, bool to_nearest) const {
    if (std::isnan(x)) return sign() - 1;
    const double size = std::abs(x);
    unsigned below = 0;
    while (below + 1 < sign() && value(below + 1) <= size) ++below;
    const double middle = (value(below) + value(below + 1)) / 2;
    const bool goes_up =
        to_nearest && below + 1 < sign() && (size > middle || (size == middle && below % 2 == 1));
    return (below + goes_up) | (std::signbit(x) ? sign() : 0);
  }

  std::string source(std::string_view kernel) const {
    return fmt::format(R"(
      #include <cuda_fp4.h>
      using One = __nv_{0}_{1};
      using Two = __nv_{0}x2_{1};
      using Four = __nv_{0}x4_{1};
      #define NARROW(from, x, rounding) __nv_cvt_##from##_to_{0}(x, {2}, rounding)
      #define WIDEN(x) __nv_cvt_{0}_to_halfraw(x, {2})
      {3})",
                       family, name, constant, kernel);
  }
};

constexpr Format formats[] = {{"fp4", "e2m1", "__NV_E2M1", 2, 1},
                              {"fp6", "e2m3", "__NV_E2M3", 2, 3},
                              {"fp6", "e3m2", "__NV_E3M2", 3, 2}};

class SmallFloats : public test::DeviceTest {};
LANEWISE_ON_EVERY_DEVICE(SmallFloats);

TEST_P(SmallFloats, RoundOnceAndSaturate) {
  std::vector<double> in{NAN, -NAN, INFINITY, -INFINITY, 1e300, -1e-300, -0.0};
  for (int sixteenths = -500; sixteenths <= 500; ++sixteenths) {
    for (const double x : {sixteenths / 16.0, sixteenths / 32.0}) {
      in.insert(in.end(), {x, std::nextafter(x, 100), std::nextafter(x, -100)});
    }
  }
  for (const Format& format : formats) {
    const auto out = device().zeros<unsigned>(3 * in.size());
    kernel(format.source(R"(__global__ void k(const double* in, unsigned* out) {
      const double x = in[blockIdx.x];
      out += 3 * blockIdx.x;
      out[0] = One(x).__x;
      out[1] = NARROW(double, x, cudaRoundZero);
      out[2] = NARROW(float, float(x), cudaRoundNearest);
    })"))
        .launch({.grid = static_cast<std::int64_t>(in.size())}, device().upload(in), out);
    std::vector<unsigned> expected;
    for (const double x : in) {
      expected.insert(expected.end(), {format.code(x, true), format.code(x, false),
                                       format.code(static_cast<float>(x), true)});
    }
    EXPECT_EQ(out.download(), expected) << format.name;
  }
}

TEST_P(SmallFloats, EveryCodeHasItsValue) {
  for (const Format& format : formats) {
    const auto out = device().zeros<float>(3 * 256);
    kernel(format.source(R"(__global__ void k(float3* out) {
      One x;
      x.__x = threadIdx.x;
      out[threadIdx.x] = {float(x), __half2float(WIDEN(x.__x)), float(int(x))};
    })"))
        .launch({.block = 256}, out.reinterpret({}));
    std::vector<float> expected;
    for (unsigned code = 0; code < 256; ++code) {
      const auto value = static_cast<float>(format.value(code));
      expected.insert(expected.end(), {value, value, std::trunc(value)});
    }
    EXPECT_EQ(out.download(), expected) << format.name;
  }
}

TEST_P(SmallFloats, TheFirstOfSeveralIsInTheLowestBits) {
  for (const Format& format : formats) {
    const auto codes = device().zeros<unsigned>(3);
    const auto values = device().upload(std::vector{0.5F, -1.0F, 3.0F, -6.0F});
    kernel(format.source(R"(__global__ void k(float* x, unsigned* codes) {
      const Four four(float4{x[0], x[1], x[2], x[3]});
      codes[0] = four.__x;
      codes[1] = Two(__floats2half2_rn(x[0], x[1])).__x;
      codes[2] = sizeof four;
      const float4 back(four);
      x[0] = back.w, x[1] = back.z, x[2] = back.y, x[3] = back.x;
    })"))
        .launch({}, values, codes);
    const unsigned spacing = format.sign() == 8 ? 4 : 8;
    const auto pair = [&](double low, double high) {
      return format.code(low, true) | format.code(high, true) << spacing;
    };
    EXPECT_THAT(codes.download(), testing::ElementsAre(pair(0.5, -1) | pair(3, -6) << 2 * spacing,
                                                       pair(0.5, -1), spacing / 2));
    EXPECT_THAT(values.download(), testing::ElementsAre(-6, 3, -1, 0.5));
  }
}

}  // namespace
}  // namespace lanewise
