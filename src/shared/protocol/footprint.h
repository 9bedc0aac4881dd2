#pragma once

// The memory that a piece of work touches, and the order that follows from it.

#include <cstdint>
#include <span>
#include <vector>

namespace lanewise::protocol {

// Bytes [begin, end) of a numbered allocation.
struct ByteRange {
  std::uint32_t allocation = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
  bool overlaps(const ByteRange& other) const {
    return allocation == other.allocation && begin < other.end && other.begin < end;
  }
  bool operator==(const ByteRange&) const = default;
  void serialize(auto& archive) { archive(allocation, begin, end); }
};

// Everything that may be touched. An address that cannot be analysed gives its whole allocation.
struct Footprint {
  std::vector<ByteRange> reads;
  std::vector<ByteRange> writes;
  // Through pointers found in memory. Printing counts as a write, which keeps output in order.
  bool reads_anywhere = false;
  bool writes_anywhere = false;

  void serialize(auto& archive) { archive(reads, writes, reads_anywhere, writes_anywhere); }
};

// For each item, the earlier ones that it must wait for, in rising order. Most waits that follow
// from others are left out, so the result grows in proportion to the input.
std::vector<std::vector<std::uint32_t>> find_dependencies(std::span<const Footprint> in_order);

}  // namespace lanewise::protocol
