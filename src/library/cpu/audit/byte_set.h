#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace lanewise::cpu::audit {

// Sets of addresses have a word for each aligned 64 bytes.
inline constexpr unsigned word_bytes = 64;

// Calls `visit` with each word's number, and its bits that lie in a range.
void for_each_word(std::uintptr_t address, std::size_t bytes, auto visit) {
  for (const std::uintptr_t end = address + bytes; address < end;) {
    const unsigned first = address % word_bytes;
    const auto count =
        static_cast<unsigned>(std::min<std::size_t>(word_bytes - first, end - address));
    visit(address / word_bytes, ~std::uint64_t{0} >> (word_bytes - count) << first);
    address += count;
  }
}

// An exact set of bytes, as runs of equal words. A range or a short stride takes almost no memory.
class ByteSet {
 public:
  // Both add bytes that come after all the others.
  void add_words(std::uint64_t first, std::uint64_t count, std::uint64_t bits);
  void add_range(std::uintptr_t address, std::size_t bytes);

  bool empty() const { return runs_.empty(); }
  std::size_t memory_bytes() const { return runs_.size() * sizeof(Run); }
  bool contains(std::uintptr_t address) const;
  std::optional<std::uintptr_t> first_common(const ByteSet& other) const;
  // In rising order. Neighbouring ranges may come apart.
  void for_each_range(const std::function<void(std::uintptr_t, std::size_t)>& visit) const;

 private:
  struct Run {
    std::uint64_t first;
    std::uint64_t end;
    std::uint64_t bits;
  };

  std::vector<Run> runs_;
};

}  // namespace lanewise::cpu::audit
