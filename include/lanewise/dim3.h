#pragma once

#include <cstdint>

namespace lanewise {

/// The extent of a grid or a block. Wide and signed, so that a bad size is refused, not truncated.
struct Dim3 {
  std::int64_t x, y, z;

  constexpr Dim3(std::int64_t x = 1, std::int64_t y = 1, std::int64_t z = 1) : x(x), y(y), z(z) {}

  constexpr std::int64_t volume() const { return x * y * z; }
  bool operator==(const Dim3&) const = default;
};

/// How many blocks of `size` threads cover `count` elements.
constexpr std::int64_t ceil_div(std::int64_t count, std::int64_t size) {
  return (count + size - 1) / size;
}

}  // namespace lanewise
