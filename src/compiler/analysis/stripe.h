#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "analysis/affine.h"

namespace lanewise::analysis {

// What each of a row of numbered units, such as elements or blocks, may touch: unit u stays within
// [begin, end) + stride * (u / divisor).
struct Stripe {
  std::int64_t stride = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t divisor = 1;

  // For an access of `size` bytes at stride * (u / divisor) + rest. Nothing if that is unbounded.
  static std::optional<Stripe> of(Wide stride, Interval rest, std::int64_t size, Wide divisor = 1);

  std::int64_t width() const { return end - begin; }
  // Whether each unit has one place of this size.
  bool is_exactly(std::int64_t size) const { return divisor == 1 && width() == size; }
  Stripe hull(const Stripe& other) const {
    return {stride, std::min(begin, other.begin), std::max(end, other.end), divisor};
  }
  Stripe operator+(std::int64_t shift) const {
    return {stride, begin + shift, end + shift, divisor};
  }
};

// Whether anything that both stripes touch is touched by one and the same unit.
bool meet_in_one_unit(const std::optional<Stripe>& a, const std::optional<Stripe>& b);

// The bytes of each unit, given the bytes of each element and the elements of each unit.
std::optional<Stripe> compose(const std::optional<Stripe>& bytes,
                              const std::optional<Stripe>& elements);

}  // namespace lanewise::analysis
