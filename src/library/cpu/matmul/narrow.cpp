#include "cpu/matmul/narrow.h"

#include <array>
#include <utility>

namespace lanewise::cpu {
namespace {

template <bool has_f16c, class Narrow>
[[gnu::always_inline]] inline float to_float(const Narrow& number) {
  if constexpr (has_f16c && std::is_same_v<Narrow, Float16>) {
    return static_cast<float>(std::bit_cast<_Float16>(number.bits));
  } else {
    return static_cast<float>(number);
  }
}

[[gnu::target("avx2,fma,f16c"), gnu::flatten]] auto run_with_avx2(const auto& loop) {
  return loop(std::true_type());
}

// `loop` is told whether the processor converts float16 itself. All with AVX2 and FMA do.
auto run(const auto& loop) {
  static const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return has_avx2 ? run_with_avx2(loop) : loop(std::false_type());
}

}  // namespace

template <class Narrow>
void NarrowLoops<Narrow>::widen(const Narrow* from, std::span<float> to) {
  run([=](auto has_f16c) __attribute__((always_inline)) {
    for (std::size_t i = 0; i < to.size(); ++i) to[i] = to_float<has_f16c>(from[i]);
  });
}

template <class Narrow>
float NarrowLoops<Narrow>::dot(const Narrow* row, std::span<const float> vector) {
  return run([=](auto has_f16c) __attribute__((always_inline)) {
#pragma clang fp reassociate(on)
    float sum = 0;
    for (std::size_t i = 0; i < vector.size(); ++i) sum += to_float<has_f16c>(row[i]) * vector[i];
    return sum;
  });
}

template <class Narrow>
void NarrowLoops<Narrow>::add_rows(const Narrow* rows, std::int64_t step,
                                   std::span<const float> factors, std::span<float> sums) {
  const auto add = [&]<std::size_t count>(const Narrow* first, std::array<float, count> by) {
    run([=](auto has_f16c) __attribute__((always_inline)) {
      for (std::size_t i = 0; i < sums.size(); ++i) {
        float sum = sums[i];
        for (std::size_t j = 0; j < count; ++j)
          sum += by[j] * to_float<has_f16c>(first[j * step + i]);
        sums[i] = sum;
      }
    });
  };
  if (factors.size() == 4)
    return add(rows, std::array{factors[0], factors[1], factors[2], factors[3]});
  for (const float factor : factors) add(std::exchange(rows, rows + step), std::array{factor});
}

template struct NarrowLoops<Float16>;
template struct NarrowLoops<BFloat16>;
template struct NarrowLoops<std::int8_t>;

}  // namespace lanewise::cpu
