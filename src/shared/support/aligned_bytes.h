#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace lanewise {

constexpr std::size_t align_up(std::size_t value, std::size_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

// A copy of a kernel's packed arguments, aligned as a back end needs them.
class AlignedBytes {
 public:
  explicit AlignedBytes(std::span<const std::byte> bytes)
      : lines_(bytes.size() / sizeof(Line) + 1), size_(bytes.size()) {
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(lines_.data()));
  }

  const std::byte* data() const { return reinterpret_cast<const std::byte*>(lines_.data()); }
  std::span<const std::byte> span() const { return {data(), size_}; }

  bool operator==(const AlignedBytes&) const = default;

 private:
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;

    bool operator==(const Line&) const = default;
  };

  std::vector<Line> lines_;
  std::size_t size_;
};

}  // namespace lanewise
