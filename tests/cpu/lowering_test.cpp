// What the CPU must do differently from plain LLVM to behave as a GPU does.

#include <cfenv>
#include <climits>
#include <cmath>
#include <limits>

#include "support/device_test.h"

namespace lanewise {
namespace {

using testing::Each;
using testing::ElementsAre;

class Lowering : public test::DeviceTest {
 protected:
  template <class T>
  static Buffer<T> upload(const std::vector<T>& values) {
    return device().upload(values);
  }
};
LANEWISE_ON_EVERY_DEVICE(Lowering);

TEST_P(Lowering, DivisionNeverTraps) {
  const Buffer<int> out = device().zeros<int>(4 * 4);
  kernel(R"(
    __global__ void k(const int* a, const int* b, int4* out) {
      int x = a[threadIdx.x], y = b[threadIdx.x];
      out[threadIdx.x] = make_int4(x / y, x % y, unsigned(x) / y, unsigned(x) % y);
    })")
      .launch({.block = 4}, upload<int>({-7, 9, INT_MIN, 5}), upload<int>({2, -1, -1, 0}), out);
  EXPECT_THAT(out.slice(0, 12).download(),
              ElementsAre(-3, -1, INT_MAX - 3, 1, -9, 0, 0, 9, INT_MIN, 0, 0, INT_MIN));
}

// The compiler drops a cast's tests where it can bound the value. A volatile copy hides the bounds.
TEST_P(Lowering, CastsOfBoundedValuesStillSaturate) {
  const std::vector<std::string> values{"fminf(fmaxf(x, 0), 255)",
                                        "sqrtf(__saturatef(x)) * 255 + 0.5f",
                                        "sqrtf(fminf(fmaxf(x, -1), 4))",
                                        "fmaxf(x, 1)",
                                        "fminf(x, 1)",
                                        "fminf(fmaxf(x, -3), 3e9f)",
                                        "fminf(fmaxf(x, 1), 5e9f)",
                                        "x < 0 ? 0 : x > 9 ? 9 : x",
                                        "floorf(__saturatef(x) - 0.5f)",
                                        "7 / __saturatef(x)",
                                        "__saturatef(x) * 1e38f * 9 * __saturatef(-x)",
                                        "(signed char)threadIdx.x * 2.5f - (threadIdx.x & 3)",
                                        "__saturatef(x) * 2147483647.0f"};
  std::string body;
  for (const std::string& value : values) {
    body += "{ float v = " + value + R"(; volatile float w = v;
        *wrong++ |= (unsigned char)v != (unsigned char)w || (unsigned)v != (unsigned)w ||
                    (int)v != (int)w || (size_t)v != (size_t)w || (v >= 1) != (w >= 1) ||
                    __float2uint_rn(v) != __float2uint_rn(w); })";
  }
  constexpr float infinity = std::numeric_limits<float>::infinity();
  std::vector<float> inputs{NAN, infinity, 0, 1e-40F, 0.3F, 1, 254.7F, 300, 2.5e9F, 6e9F};
  for (int i = 0; i < 10; ++i) inputs.push_back(-inputs[i]);
  inputs.resize(200, 0.75F);
  const auto wrong = device().zeros<int>(inputs.size() * 16);
  kernel(
      "__global__ void k(const float* in, int* wrong) {"
      "  const float x = in[threadIdx.x]; wrong += 16 * threadIdx.x;" +
      body + "}")
      .launch({.block = 200}, upload(inputs), wrong);
  EXPECT_THAT(wrong.download(), Each(0));
}

TEST_P(Lowering, MinimumAndMaximumOrderZerosAndIgnoreNaN) {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const Buffer<unsigned> out = device().zeros<unsigned>(3 * 4);
  kernel(R"(
    __global__ void k(const float* a, const float* b, float4* out) {
      float x = a[threadIdx.x], y = b[threadIdx.x];
      out[threadIdx.x] = make_float4(fminf(x, y), fmaxf(x, y), fminf(x, 0), fmaxf(x, 0));
    })")
      .launch({.block = 3}, upload<float>({-0.0F, 0.0F, nan}), upload<float>({0.0F, -0.0F, 2}),
              out.as<std::byte>());
  constexpr unsigned minus_zero = 0x80000000, two = 0x40000000;
  EXPECT_THAT(out.download(),
              ElementsAre(minus_zero, 0, minus_zero, 0, minus_zero, 0, 0, 0, two, two, 0, 0));
}

// Each exact result lies just past a tie, by less than the next wider type can hold.
TEST_P(Lowering, NarrowFloatsRoundOnce) {
  const Buffer<std::uint16_t> out = device().zeros<std::uint16_t>(5);
  kernel(R"(
    #include <cuda_bf16.h>
    #include <cuda_fp16.h>
    __global__ void k(unsigned short* out, double tiny, int big, float a, float b) {
      out[0] = __half_as_ushort(__double2half(1 + 0x1p-11 + tiny));
      out[1] = __bfloat16_as_ushort(__double2bfloat16(1 + 0x1p-8 + tiny));
      out[2] = __bfloat16_as_ushort(__int2bfloat16_rn(big));
      __nv_bfloat16 x = __float2bfloat16(a), y = __float2bfloat16(b);
      out[3] = __bfloat16_as_ushort(__hfma(x, y, __float2bfloat16(tiny * 0x1p-60)));
      out[4] = __bfloat16_as_ushort(__hfma(x, y, __float2bfloat16(tiny * -0x1p-60)));
    })")
      .launch({}, out, 0x1p-40, (1 << 30) + (1 << 22) + 1, 17.0F, 17.0F);
  EXPECT_THAT(out.download(), ElementsAre(0x3c01, 0x3f81, 0x4e81, 0x4391, 0x4390));
}

TEST_P(Lowering, NarrowFloatAtomicsAdd) {
  const Buffer<std::uint16_t> sums = device().zeros<std::uint16_t>(2);
  kernel(R"(
    #include <cuda_bf16.h>
    #include <cuda_fp16.h>
    __global__ void k(unsigned short* sums) {
      atomicAdd((__half*)sums, __float2half(1));
      atomicAdd((__nv_bfloat16*)sums + 1, __float2bfloat16(1));
    })")
      .launch({.grid = 2, .block = 64}, sums);
  EXPECT_THAT(sums.download(), ElementsAre(0x5800, 0x4300));
}

TEST_P(Lowering, CallersRoundingModeNeitherAppliesNorChanges) {
  const Kernel k = kernel("__global__ void k(float* x) { x[2] = x[0] + x[1]; }");
  const Buffer<float> x = upload<float>({1, 0x1p-30F, 0});
  k.compile(1);
  std::fesetround(FE_UPWARD);
  for (int launch = 0; launch < 3; ++launch) {
    k.launch({}, x);
    EXPECT_EQ(x.download()[2], 1);
  }
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
}

TEST_P(Lowering, RestrictPointersSeeOtherThreadsWritesAfterABarrier) {
  const Buffer<int> data = device().zeros<int>(65);
  kernel(R"(
    __global__ void k(int* __restrict__ p) {
      int before = p[threadIdx.x];
      __syncthreads();
      p[threadIdx.x + 1] = 5;
      __syncthreads();
      p[threadIdx.x] += before + 1;
    })")
      .launch({.block = 64}, data);
  EXPECT_THAT(data.slice(1, 63).download(), Each(6));
}

TEST_P(Lowering, LocalTableHoldsAddressesOfSharedAndDeviceVariables) {
  const Buffer<int> out = device().zeros<int>(3);
  kernel(R"(
    __device__ int far[1] = {30};
    __global__ void k(int* out) {
      __shared__ int a[1], b[1];
      int* tables[] = {a, b, far};
      a[0] = 10, b[0] = 20;
      __syncthreads();
      int* mine = tables[threadIdx.x];
      out[threadIdx.x] = *mine + __isShared(mine) + 2 * __isGlobal(mine);
    })")
      .launch({.block = 3}, out);
  EXPECT_THAT(out.download(), ElementsAre(11, 21, 32));
}

TEST_P(Lowering, EachThreadHasItsOwnCopyOfAStructArgument) {
  struct alignas(16) Table {
    int values[4];
  };
  const Buffer<int> out = device().zeros<int>(2 * 4);
  kernel(R"(
    struct alignas(16) Table { int values[4]; };
    __global__ void k(bool add, Table table, short step, int* out) {
      if (add) table.values[threadIdx.x] += step;
      out[blockIdx.x * 4 + threadIdx.x] = table.values[threadIdx.x] + table.values[threadIdx.x ^ 1];
    })")
      .launch({.grid = 2, .block = 4}, true, Table{{1, 2, 3, 4}}, short{100}, out);
  EXPECT_THAT(out.download(), ElementsAre(103, 103, 107, 107, 103, 103, 107, 107));
}

TEST_P(Lowering, EveryBlockOfAThreeDimensionalGridRunsOnce) {
  const Buffer<int> visits = device().zeros<int>(7 * 5 * 11);
  const Kernel k = kernel(R"(
    __global__ void k(int* visits) {
      visits[(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x] += 1;
    })");
  for (int launch = 0; launch < 20; ++launch) k.launch({.grid = {7, 5, 11}}, visits);
  EXPECT_THAT(visits.download(), Each(20));
}

TEST_P(Lowering, PrintfFormatsEveryKindOfArgument) {
  const Kernel k = kernel(R"(
    __global__ void k(int n) {
      printf("%d|%5.2f|%lld|%c|%-4s|%#x|%hu|%e|%%\n", n, 2.5f, 1LL << 40, 'z', "ab", 255, 7, 1e10);
    })");
  testing::internal::CaptureStdout();
  k.launch({}, -3);
  device().synchronize();
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "-3| 2.50|1099511627776|z|ab  |0xff|7|1.000000e+10|%\n");
}

}  // namespace
}  // namespace lanewise
