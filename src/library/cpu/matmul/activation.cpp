#include "cpu/matmul/activation.h"

#include <sleef.h>

#include <cstring>

namespace lanewise::cpu {
namespace {

template <class T, class Vector>
void apply_gelu(std::span<T> values, Vector (*exponential)(Vector)) {
  constexpr std::size_t width = sizeof(Vector) / sizeof(T);
  const auto apply = [&](T* some, std::size_t count) {
    Vector x{};
    std::memcpy(&x, some, count * sizeof(T));
    x /= T(1) + exponential(T(-1.5957691216057308) * (x + T(0.044715) * x * x * x));
    std::memcpy(some, &x, count * sizeof(T));
  };
  std::size_t done = 0;
  for (; done + width <= values.size(); done += width) apply(&values[done], width);
  if (done < values.size()) apply(&values[done], values.size() - done);
}

}  // namespace

void apply_gelu(std::span<float> values) {
  apply_gelu(values, +[](__m128 x) { return Sleef_expf4_u10(x); });
}

void apply_gelu(std::span<double> values) {
  apply_gelu(values, +[](__m128d x) { return Sleef_expd2_u10(x); });
}

}  // namespace lanewise::cpu
