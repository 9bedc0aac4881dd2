#pragma once

#include <atomic>
#include <cstdlib>
#include <memory>

#include "cpu/audit/byte_set.h"

namespace lanewise::cpu::audit {

// A bit for each byte of a range, all clear at first. Only the pages of it that are set cost
// memory.
class ByteMap {
 public:
  ByteMap(std::uintptr_t begin, std::uintptr_t end);

  void set(std::uintptr_t address, std::size_t bytes) {
    for_each_word(address, bytes, [&](std::uint64_t word, std::uint64_t bits) {
      at(word) |= bits;
      is_page_used_[(word - first_) / page_words] = true;
    });
  }
  ByteSet to_set() const;

  // For a map that several threads use, and that never becomes a set.
  void change(std::uintptr_t address, std::size_t bytes, bool value) {
    for_each_word(address, bytes, [&](std::uint64_t word, std::uint64_t bits) {
      const std::atomic_ref shared(at(word));
      if ((shared.load(std::memory_order_relaxed) & bits) == (value ? bits : 0)) return;
      if (bits == ~std::uint64_t{0})
        return shared.store(value ? bits : 0, std::memory_order_relaxed);
      value ? shared |= bits : shared &= ~bits;
    });
  }
  // The first byte of a range that has this value, or else the range's end.
  std::uintptr_t find(std::uintptr_t address, std::uintptr_t end, bool value) const;

 private:
  static constexpr std::size_t page_words = 512;

  std::uint64_t& at(std::uint64_t word) const { return words_[word - first_]; }

  std::uint64_t first_;
  std::uint64_t count_;
  std::unique_ptr<std::uint64_t[], decltype(&std::free)> words_;
  std::vector<std::uint8_t> is_page_used_;
};

}  // namespace lanewise::cpu::audit
