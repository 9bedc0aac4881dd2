#pragma once

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "support/device_test.h"

namespace lanewise::test {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

// What an expression calls x, y and z.
template <class T>
using Operands = std::array<T, 3>;

// LANEWISE_TEST_SAMPLES turns the quick tests into long sweeps.
inline std::size_t sample_count() {
  const char* setting = std::getenv("LANEWISE_TEST_SAMPLES");
  return setting ? std::stoull(setting) : 6000;
}

// A number from one of the regions where functions change method or lose accuracy.
template <class T>
T random_real(std::mt19937_64& random) {
  const T unit = std::uniform_real_distribution<T>(-1, 1)(random);
  auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  constexpr int top = std::numeric_limits<T>::max_exponent;
  switch (below(8)) {
    case 0:
      return std::bit_cast<T>(static_cast<BitsOf<T>>(random()));
    case 1:
      return unit * 2;
    case 2:
      return unit * 30;
    case 3:
      return unit * top * T(1.2);
    case 4:
      return std::ldexp(unit, below(50) - 25);
    case 5:
      return T(below(9) - 4) / 2 + std::ldexp(unit, -below(std::numeric_limits<T>::digits));
    case 6:
      return std::ldexp(unit, below(2) ? top - below(8) : 8 - top - below(40));
    default:
      return std::round(unit * 400) / 2;
  }
}

// Every pair of special values, then seeded random ones.
template <class T>
std::vector<Operands<T>> real_operands() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> specials{Limits::quiet_NaN()};
  const T near_overflow = std::log(Limits::max());
  for (T value : {T(0), T(0.5), T(1), T(2), T(3), near_overflow, near_overflow + T(0.5),
                  Limits::denorm_min(), Limits::min(), Limits::max(), Limits::infinity()}) {
    specials.insert(specials.end(), {value, -value});
  }
  std::mt19937_64 random(1);
  std::vector<Operands<T>> operands;
  for (T x : specials) {
    for (T y : specials) operands.push_back({x, y, specials[random() % specials.size()]});
  }
  for (std::size_t i = sample_count(); i > 0; --i) {
    operands.push_back({random_real<T>(random), random_real<T>(random), random_real<T>(random)});
  }
  return operands;
}

// How many steps lie between two numbers. Two NaNs are equal, and zeros of two signs are not.
template <class T>
std::uint64_t ulps_apart(T a, T b) {
  constexpr auto far = std::numeric_limits<std::uint64_t>::max();
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b) ? 0 : far;
  if (std::signbit(a) != std::signbit(b)) return far;
  const auto first = std::bit_cast<BitsOf<T>>(a);
  const auto second = std::bit_cast<BitsOf<T>>(b);
  return std::max(first, second) - std::min(first, second);
}

template <class T>
constexpr const char* cuda_name() {
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "float" : "double";
  if constexpr (std::is_signed_v<T>) return sizeof(T) == 4 ? "int" : "long long";
  return sizeof(T) == 4 ? "unsigned" : "unsigned long long";
}

class MathTest : public DeviceTest {
 protected:
  // The vector engine must also give the very bits that the fiber engine gives.
  template <class Result, class T>
  static std::vector<Result> evaluate(const std::string& expression,
                                      const std::vector<Operands<T>>& operands) {
    std::vector<Result> results = run<Result>(expression, operands, GetParam().engine);
    if (GetParam().engine == Engine::vector) {
      const std::vector<Result> on_fibers = run<Result>(expression, operands, Engine::fibers);
      auto same = [](Result a, Result b) { return ulps_apart(a, b) == 0; };
      EXPECT_TRUE(std::ranges::equal(results, on_fibers, same)) << expression << ": engines differ";
    }
    return results;
  }

  // Reports the operands with the greatest error, if that is over the bound.
  template <class Result, class T>
  static void expect_within(std::uint64_t bound, const std::string& expression,
                            const std::vector<Operands<T>>& operands, auto reference) {
    const std::vector<Result> results = evaluate<Result>(expression, operands);
    std::uint64_t worst = bound;
    std::string failure;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const auto [x, y, z] = operands[i];
      const auto want = static_cast<Result>(reference(x, y, z));
      if (const std::uint64_t error = ulps_apart(results[i], want); error > worst) {
        worst = error;
        failure = fmt::format("{} of the {}s {}, {}, {} is {}, which is {} ULP from {}", expression,
                              cuda_name<T>(), x, y, z, results[i], error, want);
      }
    }
    EXPECT_TRUE(failure.empty()) << failure;
  }

 private:
  template <class Result, class T>
  static std::vector<Result> run(const std::string& expression,
                                 const std::vector<Operands<T>>& operands, Engine engine) {
    const std::string source = fmt::format(
        R"(__global__ void k(int n, const {0}* operands, {1}* results) {{
             int i = blockIdx.x * blockDim.x + threadIdx.x;
             if (i >= n) return;
             {0} x = operands[3 * i], y = operands[3 * i + 1], z = operands[3 * i + 2];
             results[i] = {2};
           }})",
        cuda_name<T>(), cuda_name<Result>(), expression);
    const auto count = static_cast<int>(operands.size());
    const Buffer<Result> results = device().empty<Result>(count);
    device()
        .compile(source, {.engine = engine})
        .kernel("k")
        .launch({.grid = ceil_div(count, 128), .block = 128}, count,
                device().upload(operands).template as<T>(), results);
    return results.download();
  }
};

}  // namespace lanewise::test
