#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <random>

#include "support/device_test.h"

namespace lanewise {
namespace {

using test::throws;
using testing::ElementsAre;

class Arguments : public test::DeviceTest {
 protected:
  // A kernel that stores its first argument through its second.
  static Kernel storing(std::string_view type) {
    return kernel(
        fmt::format("#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n"
                    "__global__ void k({0} value, {0}* out) {{ *out = value; }}",
                    type));
  }

  template <class T>
  static T pass(const Kernel& kernel, const Argument& value) {
    const Buffer<T> out = device().zeros<T>(1);
    kernel.launch({}, value, out);
    return out.download()[0];
  }

  template <class T>
  static void expect_exact_range(std::string_view type) {
    const Kernel kernel = storing(type);
    using Limits = std::numeric_limits<T>;
    EXPECT_EQ(pass<T>(kernel, Limits::min()), Limits::min());
    EXPECT_EQ(pass<T>(kernel, Limits::max()), Limits::max());
    for (const double outside : {std::ldexp(1.0, Limits::digits), Limits::min() * 1.5 - 1}) {
      EXPECT_THAT([&] { pass<T>(kernel, Argument::number(outside)); },
                  throws<UsageError>("does not fit"));
    }
  }
};
LANEWISE_ON_CPU_AND_GPU(Arguments);

TEST_P(Arguments, IntegersKeepTheirWholeRangeAndNoMore) {
  expect_exact_range<std::int8_t>("signed char");
  expect_exact_range<std::uint16_t>("unsigned short");
  expect_exact_range<std::int32_t>("int");
  expect_exact_range<std::uint32_t>("unsigned");
  expect_exact_range<std::int64_t>("long long");
  expect_exact_range<std::uint64_t>("size_t");
  expect_exact_range<bool>("bool");
}

TEST_P(Arguments, NumbersTakeTheDeclaredType) {
  const Kernel single = storing("float"), integer = storing("int");
  EXPECT_EQ(pass<float>(single, 3), 3.0f);
  EXPECT_EQ(pass<float>(single, 0.1), 0.1f);
  EXPECT_EQ(pass<float>(single, -INFINITY), -INFINITY);
  EXPECT_EQ(pass<int>(integer, Argument::number(-2.0)), -2);
  EXPECT_THAT([&] { pass<float>(single, 1e39); }, throws<UsageError>("does not fit"));
  EXPECT_THAT([&] { pass<int>(integer, Argument::number(2.5)); }, throws<UsageError>("2.5"));
  EXPECT_THAT([&] { pass<int>(integer, 2.0f); },
              throws<UsageError>("kernel 'k'", "argument 1", "int value", "expected an integer"));
}

TEST_P(Arguments, SixteenBitFloatsRoundAsTheDeviceDoes) {
  const Kernel compare = kernel(R"(
    #include <cuda_fp16.h>
    #include <cuda_bf16.h>
    __global__ void k(double exact, __half h, __nv_bfloat16 b, int* differences) {
      *differences += __half_as_ushort(h) != __half_as_ushort(__double2half(exact));
      *differences += __bfloat16_as_ushort(b) != __bfloat16_as_ushort(__double2bfloat16(exact));
    })");
  const Buffer<int> differences = device().zeros<int>(1);
  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    // Few significant bits make ties common, and the nudge catches double rounding.
    const double tie = std::ldexp(static_cast<int>(random() % 8000) - 4000, 4 - random() % 40);
    const double value = tie * (1 + (static_cast<int>(random() % 3) - 1) * 0x1p-40);
    compare.launch({}, value, value, value, differences);
  }
  EXPECT_THAT(differences.download(), ElementsAre(0));
  EXPECT_EQ(pass<std::uint16_t>(storing("__half"), 65519), 0x7bff);
  EXPECT_THAT([&] { pass<std::uint16_t>(storing("__half"), 65520); }, throws<UsageError>("fit"));
}

TEST_P(Arguments, CountAndKindAreChecked) {
  const Kernel k = storing("float");
  const Buffer<float> out = device().zeros<float>(1);
  EXPECT_THAT([&] { k.launch({}, 1.0f); }, throws<UsageError>("takes 2 arguments", "got 1"));
  EXPECT_THAT([&] { k.launch({}, out, out); }, throws<UsageError>("argument 1", "got a buffer"));
  EXPECT_THAT([&] { k.launch({}, 1, 0); }, throws<UsageError>("argument 2", "expected a buffer"));
}

TEST_P(Arguments, ElementTypeConstnessAndAlignmentAreChecked) {
  const Kernel k = kernel("__global__ void k(float* out, const float4* in) { *out = in->w; }");
  const Buffer<float> out = device().zeros<float>(1);
  const Buffer<const float> in = device().upload(std::vector{1.f, 2.f, 3.f, 4.f, 5.f});
  k.launch({}, out, in);
  EXPECT_THAT(out.download(), ElementsAre(4));
  k.launch({}, out.reinterpret({}), in.as<const std::byte>());
  EXPECT_THAT([&] { k.launch({}, out.as<int>(), in); }, throws<UsageError>("buffer of int32"));
  EXPECT_THAT([&] { k.launch({}, out, in.as<int>()); }, throws<UsageError>("buffer of int32"));
  EXPECT_THAT([&] { k.launch({}, in, in); }, throws<UsageError>("read-only"));
  EXPECT_THAT([&] { k.launch({}, out, in.slice(1)); }, throws<UsageError>("multiple of 16"));
}

TEST_P(Arguments, AnotherDevicesBufferOrStreamIsRefused) {
  if (Device::cuda_count() == 0) GTEST_SKIP() << "no GPU";
  const Device other = on_gpu() ? Device::cpu() : Device::cuda();
  const Kernel k = storing("int");
  EXPECT_THAT([&] { k.launch({}, 1, other.zeros<int>(1)); }, throws<UsageError>("is on"));
  EXPECT_THAT([&] { k.launch(other.default_stream(), {}, 1, nullptr); },
              throws<UsageError>("is on"));
}

constexpr const char* struct_source = R"(
  struct Range { float lo, hi; };
  struct Job { char tag; Range range; short steps[3]; double* out; };
  __global__ void k(bool flag, Job job) {
    job.out[0] = flag + job.tag + job.range.hi - job.range.lo + job.steps[2];
  })";

TEST_P(Arguments, StructsPassAsBytes) {
  struct Job {
    char tag;
    float lo, hi;
    short steps[3];
    double* out;
  };
  const Kernel k = kernel(struct_source);
  const Buffer<double> out = device().zeros<double>(1);
  k.launch({}, true, Job{10, 0.5f, 2.0f, {0, 0, 100}, out.data()});
  EXPECT_THAT(out.download(), ElementsAre(112.5));
  EXPECT_THAT([&] { k.launch({}, true, Dim3()); }, throws<UsageError>("expected 32 bytes, got 24"));
}

TEST_P(Arguments, StructsPassByFieldName) {
  const Kernel k = kernel(struct_source);
  const Buffer<double> out = device().zeros<double>(2);
  const auto launch = [&](const Argument::Fields& range, const Argument::Elements& steps) {
    k.launch({}, false,
             Argument::fields({{"out", out.slice(1)},
                               {"tag", 10},
                               {"range", Argument::fields(range)},
                               {"steps", Argument::elements(steps)}}));
  };
  const Argument::Fields range{{"lo", 0.5}, {"hi", 2}};
  launch(range, {0, 0, 100});
  EXPECT_THAT(out.download(), ElementsAre(0, 111.5));
  EXPECT_THAT(([&] { launch(range, {0, 0, 40000}); }), throws<UsageError>("job.steps[2]", "40000"));
  EXPECT_THAT(([&] { launch(range, {0, 0}); }), throws<UsageError>("expected 3 values, got 2"));
  EXPECT_THAT(([&] { launch({{"lo", 0}}, {0, 0, 0}); }), throws<UsageError>("'hi' is missing"));
  EXPECT_THAT(([&] { launch({{"low", 0}}, {0, 0, 0}); }), throws<UsageError>("mean 'lo'"));
}

TEST_P(Arguments, LargeStructsPass) {
  std::array<int, 4000> table{};
  table.back() = 7;
  const Buffer<int> out = device().zeros<int>(1);
  kernel(
      "struct Table { int v[4000]; }; __global__ void k(Table t, int* out) { *out = t.v[3999]; }")
      .launch({}, table, out);
  EXPECT_THAT(out.download(), ElementsAre(7));
}

}  // namespace
}  // namespace lanewise
