// Results that the front end settles: contraction, overflow, and the headers' own arithmetic.

#include <cmath>
#include <random>

#include "frontend/evaluate.h"

namespace lanewise {
namespace {

using testing::Each;
using testing::ElementsAre;

class Numerics : public test::EvaluatingTest {};
LANEWISE_ON_CPU_AND_GPU(Numerics);

// The square of `inexact` is 1 + 2^-11 + 2^-24, which a float holds only without the last term.
constexpr float inexact = 1 + 0x1p-12F;
constexpr float rounded_square = 1 + 0x1p-11F;
constexpr float residual = 0x1p-24F;

constexpr std::string_view residuals = R"(
    const float x = in[0], p = in[1];
    const float product = x * x;
    out[0] = product - p;
    out[1] = p - x * x;
    out[2] = -(x * x) + p;
    out[3] = [](float a) { return a * a; }(x) - p;
    out[4] = __fmul_rn(x, x) - p;
    out[5] = __fsub_rn(x * x, p);
    out[6] = fmaf(x, x, -p);)";

TEST_P(Numerics, ProductsFuseAcrossStatementsAndCalls) {
  EXPECT_THAT(evaluate<float>(residuals, {inexact, rounded_square}, 7),
              ElementsAre(residual, -residual, -residual, residual, 0, 0, residual));
}

TEST_P(Numerics, FmadFalseLeavesOnlyExplicitFmas) {
  EXPECT_THAT(evaluate<float>(residuals, {inexact, rounded_square}, 7, {"--fmad=false"}),
              ElementsAre(0, 0, 0, 0, 0, 0, residual));
}

TEST_P(Numerics, TheLeftOfTwoProductsFuses) {
  EXPECT_THAT(evaluate<float>("out[0] = in[0] * in[0] - in[1] * in[1];", {inexact, inexact}, 1),
              ElementsAre(residual));
}

TEST_P(Numerics, StoringAFloatsLowBitsConvertsNothing) {
  constexpr std::string_view body = R"(
      *(char*)out = __float_as_uint(in[0] + 12582912.0f);
      *(short*)(out + 1) = __float_as_uint(in[1] + 12582912.0f);
      out[2] = __double_as_longlong(in[2] + 6755399441055744.0);)";
  EXPECT_THAT(evaluate<int>(body, {7, 300, -5}, 3), ElementsAre(7, 300, -5));
}

TEST_P(Numerics, OversizedShiftsDrainTheValue) {
  constexpr std::string_view body = R"(
      constexpr int width = 32;
      out[0] = in[0] << in[1];
      out[1] = unsigned(in[0]) >> in[1];
      out[2] = in[0] >> in[1];
      out[3] = in[0] << -in[1];
      out[4] = (1u << width) - 1;
      out[5] = -5 >> width;
      out[6] = 5 >> width;)";
  EXPECT_THAT(evaluate<int>(body, {-5, 33}, 7), ElementsAre(0, 0, -1, 0, -1, -1, 0));
}

TEST_P(Numerics, CastsSaturateForConstantsToo) {
  constexpr std::string_view body = R"(
      const float big = 1e20f, nan = nanf("");
      out[0] = int(big);
      out[1] = unsigned(-big);
      out[2] = int(nan);
      out[3] = int(double(nan));
      out[4] = (unsigned char)float(in[0]);)";
  EXPECT_THAT(evaluate<long>(body, {300}, 5),
              ElementsAre(2147483647, 0, 0, -2147483648L, 300 - 256));
}

TEST_P(Numerics, MinAndMaxOrderTheZeros) {
  constexpr std::string_view body = R"(
      out[0] = signbit(fminf(in[0], in[1])) && signbit(fminf(in[1], in[0]));
      out[1] = !signbit(fmaxf(in[0], in[1])) && !signbit(fmaxf(in[1], in[0]));)";
  EXPECT_THAT(evaluate<float>(body, {0.0F, -0.0F}, 2), Each(1));
}

TEST_P(Numerics, FastMathUsesTheIntrinsics) {
  constexpr std::string_view body = R"(
      out[0] = expf(in[0]) - __expf(in[0]);
      out[1] = in[0] / in[1] - __fdividef(in[0], in[1]);
      out[2] = __fdiv_rn(in[0], in[1]) - 10.3f / 7;
      out[3] = fabsf(sqrtf(in[1]) - 2.6457513f) > 1e-6f;)";
  const auto out = evaluate<float>(body, {10.3F, 7}, 4, {"--use_fast_math", "--fmad=false"});
  EXPECT_THAT(std::vector({out[0], out[1], out[3]}), Each(0));
  EXPECT_NEAR(out[2], 0, 3e-7);
}

TEST_P(Numerics, FunctionsWithPointerResultsMatchTheHost) {
  constexpr std::string_view body = R"(
      for (int i = 0; i < 200; ++i, in += 2, out += 6) {
        int n;
        out[0] = frexp(in[0], &n), out[1] = n;
        out[2] = modf(in[0], &out[3]);
        out[4] = remquo(in[0], in[1], &n), out[5] = n;
      })";
  std::mt19937 random(1);
  std::vector<double> in{0, 1, 7.5, 1, -6.5, 1, 5e-324, 3, 1e308, 1.5e308};
  while (in.size() < 400) in.push_back(std::ldexp(int(random()), int(random() % 60) - 50));
  const auto out = evaluate<double>(body, in, 1200);
  for (std::size_t i = 0; i < 200; ++i) {
    int exponent = 0, quotient = 0;
    double whole = 0;
    const double mantissa = std::frexp(in[2 * i], &exponent);
    const double fraction = std::modf(in[2 * i], &whole);
    const double remainder = std::remquo(in[2 * i], in[2 * i + 1], &quotient);
    EXPECT_THAT(std::span(out).subspan(6 * i, 6),
                ElementsAre(mantissa, exponent, fraction, whole, remainder, quotient % 8));
  }
}

TEST_P(Numerics, NormsDoNotOverflow) {
  EXPECT_THAT(evaluate<float>("out[0] = normf(3, in);", {0x3p100F, 0x4p100F, 0xcp100F}, 1),
              ElementsAre(0xdp100F));
}

TEST_P(Numerics, BuiltinMathCallsTheLibrary) {
  EXPECT_THAT(evaluate<float>("out[0] = __builtin_expf(in[0]) - expf(in[0]);", {0.7F}, 1), Each(0));
}

TEST_P(Numerics, PackedIntegersWorkLaneByLane) {
  constexpr std::string_view body = R"(
      out[0] = __vadd4(in[0], in[1]);
      out[1] = __vaddus4(in[0], in[1]);
      out[2] = __vaddss4(in[0], in[1]);
      out[3] = __vcmpgts2(in[0], in[1]);
      out[4] = __vsadu4(in[0], in[1]);
      out[5] = __vavgs4(in[0], in[1]);
      out[6] = __dp2a_hi(in[0], in[1], 1u);
      out[7] = __fns(in[0], 1, 2);)";
  EXPECT_THAT(evaluate<unsigned>(body, {0xff7f8001, 0x0201ff02}, 8),
              ElementsAre(0x01807f03, 0xff80ff03, 0x017f8003, 0, 0xfd + 0x7e + 0x7f + 1, 0x0140bf02,
                          0x8001 + 0xff7f * 2 + 1, 16));
}

// `x` cut to `bits` significant bits by `round`.
double round_to_bits(long double x, int bits, long double (*round)(long double)) {
  const int shift = bits - 1 - std::ilogb(x);
  return double(std::ldexp(round(std::ldexp(x, shift)), -shift));
}

TEST_P(Numerics, NarrowingRoundsOnceInEveryDirection) {
  constexpr std::string_view body = R"(
      for (int i = 0; i < 300; ++i, out += 8) {
        const long long n = in[i];
        const float x = int(n % 1000000 | 1) / 32.0f;
        out[0] = __ll2bfloat16_rn(n), out[1] = __ll2bfloat16_rz(n);
        out[2] = __ll2bfloat16_ru(n), out[3] = __ll2bfloat16_rd(n);
        out[4] = __float2half_rn(x), out[5] = __float2half_rz(x);
        out[6] = __float2half_ru(x), out[7] = __float2half_rd(x);
      })";
  std::mt19937_64 random(2);
  std::vector<double> in{0x101'0000'0001p0, -0x101'0000'0001p0, 0x101'0000'0000p0, 256};
  while (in.size() < 300) in.push_back(double(long(random()) >> (11 + random() % 50) | 1));
  const auto out = evaluate<double>(body, in, 2400);
  for (std::size_t i = 0; i < in.size(); ++i) {
    std::size_t at = 8 * i;
    for (const auto round : {rintl, truncl, ceill, floorl}) {
      EXPECT_EQ(out[at], round_to_bits(in[i], 8, round)) << in[i];
      EXPECT_EQ(out[at + 4], round_to_bits((long(in[i]) % 1000000 | 1) / 32.0L, 11, round));
      ++at;
    }
  }
}

TEST_P(Numerics, HalvesAtTheEdgesOfTheirRange) {
  constexpr std::string_view body = R"(
      const half big = in[0], nan = CUDART_NAN_FP16;
      out[0] = __float2half_rz(in[0]);
      out[1] = __float2half_ru(1 / in[0] / in[0]);
      out[2] = __hisinf(-big);
      out[3] = __half2short_rn(big);
      out[4] = __hadd_sat(nan, big);
      out[5] = __hmax(nan, half(2));
      out[6] = __hne(nan, nan) + 2 * (nan != nan);)";
  EXPECT_THAT(evaluate<float>(body, {1e6F}, 7), ElementsAre(65504, 0x1p-24F, -1, 32767, 0, 2, 2));
}

TEST_P(Numerics, SixteenBitAtomicsAndShuffles) {
  const auto out = device().zeros<float>(4);
  kernel(R"(
      #include <cuda_bf16.h>
      __device__ half2 pair;
      __device__ nv_bfloat16 count;
      __global__ void k(float* out) {
        const half lane = __shfl_xor_sync(~0u, half(threadIdx.x), 1);
        atomicAdd(&pair, half2(lane, 1));
        atomicAdd(&count, 1);
        __syncthreads();
        if (threadIdx.x == 0) out[0] = pair.x, out[1] = pair.y, out[2] = count, out[3] = lane;
      })")
      .launch({.block = 32}, out);
  EXPECT_THAT(out.download(), ElementsAre(496, 32, 32, 1));
}

}  // namespace
}  // namespace lanewise
