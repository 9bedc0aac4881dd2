// Directed rounding against the host's processor, set to the same mode.

#include <cfenv>

#include "math/math_test.h"

#pragma STDC FENV_ACCESS ON

namespace lanewise::test {
namespace {

class DirectedRounding : public MathTest {
 protected:
  template <class Result, class T>
  static void check(const std::string& name, const char* arguments,
                    const std::vector<Operands<T>>& operands, auto operation) {
    for (auto [suffix, mode] :
         {std::pair{"rz", FE_TOWARDZERO}, {"ru", FE_UPWARD}, {"rd", FE_DOWNWARD}}) {
      auto reference = [&](T x, T y, T z) {
        std::fesetround(mode);
        const volatile auto result = static_cast<Result>(operation(x, y, z));
        std::fesetround(FE_TONEAREST);
        return result;
      };
      expect_within<Result>(0, fmt::format("__{}_{}({})", name, suffix, arguments), operands,
                            reference);
    }
  }

  template <class T>
  static void check_arithmetic(const std::string& letter, const std::string& fma) {
    std::vector<Operands<T>> operands = real_operands<T>();
    // Sums that cancel, wholly or all but the last bits.
    for (std::size_t i = operands.size(); i-- > 0;) {
      const auto [x, y, z] = operands[i];
      operands.push_back({x, y, -x * y});
      operands.push_back({x, y, std::ldexp(x * y, -static_cast<int>(i % 120))});
    }
    check<T>(letter + "add", "x, y", operands, [](T x, T y, T) { return x + y; });
    check<T>(letter + "sub", "x, y", operands, [](T x, T y, T) { return x - y; });
    check<T>(letter + "mul", "x, y", operands, [](T x, T y, T) { return x * y; });
    check<T>(letter + "div", "x, y", operands, [](T x, T y, T) { return x / y; });
    check<T>(letter + "rcp", "x", operands, [](T x, T, T) { return 1 / x; });
    check<T>(letter + "sqrt", "x", operands, [](T x, T, T) { return std::sqrt(x); });
    check<T>(fma, "x, y, z", operands, [](T x, T y, T z) { return std::fma(x, y, z); });
  }

  // Long double holds every integer exactly, so only the last conversion rounds.
  template <class Result, class T>
  static void check_conversion(const std::string& name) {
    using Limits = std::numeric_limits<T>;
    std::vector<Operands<T>> operands{{0}, {Limits::min()}, {Limits::max()}};
    std::mt19937_64 random(2);
    for (std::size_t i = sample_count(); i > 0; --i) {
      const T value = static_cast<T>(random()) >> (random() % Limits::digits);
      operands.push_back({i % 2 ? value : static_cast<T>(value ^ Limits::max())});
    }
    check<Result>(name, "x", operands, [](T x, T, T) { return static_cast<long double>(x); });
  }
};
LANEWISE_ON_EVERY_DEVICE(DirectedRounding);

TEST_P(DirectedRounding, FloatArithmetic) { check_arithmetic<float>("f", "fmaf"); }

TEST_P(DirectedRounding, DoubleArithmetic) { check_arithmetic<double>("d", "fma"); }

TEST_P(DirectedRounding, Conversions) {
  check<float>("double2float", "x", real_operands<double>(),
               [](double x, double, double) { return x; });
  check_conversion<float, std::int32_t>("int2float");
  check_conversion<float, std::uint32_t>("uint2float");
  check_conversion<float, std::int64_t>("ll2float");
  check_conversion<float, std::uint64_t>("ull2float");
  check_conversion<double, std::int64_t>("ll2double");
  check_conversion<double, std::uint64_t>("ull2double");
}

}  // namespace
}  // namespace lanewise::test
