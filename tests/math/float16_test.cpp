// The 16-bit formats have so few values that each can be tried.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "support/device_test.h"

namespace lanewise {
namespace {

using Bits = std::uint16_t;

struct Format {
  const char* type;
  int fraction_bits;

  int least_exponent() const { return 2 - (1 << (14 - fraction_bits)); }
  Bits infinity() const { return 0x7fff >> fraction_bits << fraction_bits; }

  long double value(Bits bits) const {
    const int size = bits & 0x7fff;
    if (size >= infinity()) return size > infinity() ? NAN : bits >> 15 ? -INFINITY : INFINITY;
    const int step = std::max((size >> fraction_bits) - 1, 0);
    const long double magnitude = std::ldexp(1.0L * (size - (step << fraction_bits)),
                                             least_exponent() + step - fraction_bits);
    return bits >> 15 ? -magnitude : magnitude;
  }

  long double round(long double x) const {
    if (!std::isfinite(x) || x == 0) return x;
    const int unit = std::max(std::ilogb(x), least_exponent()) - fraction_bits;
    const long double nearest = std::ldexp(std::rint(std::ldexp(x, -unit)), unit);
    return std::abs(nearest) > value(infinity() - 1) ? x * INFINITY : nearest;
  }
};

constexpr std::array<Format, 2> formats{{{"__half", 10}, {"__nv_bfloat16", 7}}};

class Float16 : public test::DeviceTest {
 protected:
  // `result` is of type T, and is written in terms of `x`.
  template <class T>
  static std::vector<T> for_every_value(const Format& format, const char* type,
                                        std::string_view result) {
    std::vector<Bits> all(1 << 16);
    std::iota(all.begin(), all.end(), 0);
    const Buffer<T> out = device().zeros<T>(all.size());
    kernel(fmt::format(R"(
        #include <cuda_fp16.h>
        #include <cuda_bf16.h>
        __global__ void k({1}* out, const {0}* in) {{
          const int i = blockIdx.x * 256 + threadIdx.x;
          const {0} x = in[i];
          out[i] = {2};
        }})",
                       format.type, type, result))
        .launch({256, 256}, out, device().upload(all));
    return out.download();
  }
};
LANEWISE_ON_EVERY_DEVICE(Float16);

TEST_P(Float16, FunctionsAreCorrectlyRounded) {
  using Real = long double;
  const std::pair<const char*, Real (*)(Real)> functions[] = {
      {"hexp", expl},
      {"hexp2", exp2l},
      {"hexp10", exp10l},
      {"hlog", logl},
      {"hlog2", log2l},
      {"hlog10", log10l},
      {"hsin", sinl},
      {"hcos", cosl},
      {"htanh", tanhl},
      {"hsqrt", sqrtl},
      {"hrsqrt", [](Real x) { return 1 / sqrtl(x); }},
      {"hrcp", [](Real x) { return 1 / x; }}};
  for (const Format& format : formats) {
    for (const auto& [name, exact] : functions) {
      const auto got = for_every_value<Bits>(format, format.type, fmt::format("{}(x)", name));
      std::vector<int> wrong;
      for (int x = 0; x < 1 << 16; ++x) {
        const Real expected = format.round(exact(format.value(x))), found = format.value(got[x]);
        if (std::isnan(expected) ? !std::isnan(found) : found != expected) wrong.push_back(x);
      }
      EXPECT_THAT(wrong, testing::IsEmpty()) << name << " of " << format.type;
    }
  }
}

TEST_P(Float16, CastsToShortIntegersSaturate) {
  const auto check = [&]<class T>(const Format& format, const char* type, T) {
    for (const std::string& cast : {fmt::format("({})x", type), std::string("x")}) {
      const std::vector<T> got = for_every_value<T>(format, type, cast);
      int wrong = 0;
      for (int bits = 0; bits < 1 << 16; ++bits) {
        const long double x = format.value(bits);
        using Limits = std::numeric_limits<T>;
        wrong += got[bits] !=
                 T(std::isnan(x) ? 0 : std::clamp<long double>(x, Limits::min(), Limits::max()));
      }
      EXPECT_EQ(wrong, 0) << format.type << " to " << type;
    }
  };
  for (const Format& format : formats) {
    check(format, "char", char{});
    check(format, "signed char", std::int8_t{});
    check(format, "unsigned char", std::uint8_t{});
    check(format, "short", std::int16_t{});
    check(format, "unsigned short", std::uint16_t{});
  }
}

}  // namespace
}  // namespace lanewise
