#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <vector>

namespace lanewise::benchmarks {

inline double microseconds(auto&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

// The median of what each trial returns. They take turns, so that other load meets all alike.
template <class... Trials>
std::array<double, sizeof...(Trials)> medians(int rounds, Trials&&... trials) {
  std::vector<std::array<double, sizeof...(Trials)>> samples(rounds);
  for (auto& sample : samples) sample = {trials()...};
  std::array<double, sizeof...(Trials)> result{};
  for (std::size_t i = 0; i < result.size(); ++i) {
    std::ranges::sort(samples, {}, [i](const auto& sample) { return sample[i]; });
    result[i] = samples[rounds / 2][i];
  }
  return result;
}

}  // namespace lanewise::benchmarks
