#include "cpu/audit/byte_set.h"

#include <algorithm>

namespace lanewise::cpu::audit {
namespace {

constexpr std::uint64_t all = ~std::uint64_t{0};

}  // namespace

void ByteSet::add_words(std::uint64_t first, std::uint64_t count, std::uint64_t bits) {
  if (count == 0 || bits == 0) return;
  if (!runs_.empty() && runs_.back().end > first) {
    bits |= runs_.back().bits;
    if (--runs_.back().end == runs_.back().first) runs_.pop_back();
  }
  if (!runs_.empty() && runs_.back().end == first && runs_.back().bits == bits) {
    runs_.back().end += count;
  } else {
    runs_.push_back({first, first + count, bits});
  }
}

void ByteSet::add_range(std::uintptr_t address, std::size_t bytes) {
  const auto add_word = [&](std::uint64_t word, std::uint64_t bits) { add_words(word, 1, bits); };
  const std::size_t head = std::min<std::size_t>(-address % word_bytes, bytes);
  const std::size_t tail = (bytes - head) % word_bytes;
  for_each_word(address, head, add_word);
  add_words((address + head) / word_bytes, (bytes - head) / word_bytes, all);
  for_each_word(address + bytes - tail, tail, add_word);
}

bool ByteSet::contains(std::uintptr_t address) const {
  const auto run = std::ranges::upper_bound(runs_, address / word_bytes, {}, &Run::end);
  return run != runs_.end() && run->first <= address / word_bytes &&
         (run->bits >> address % word_bytes & 1);
}

std::optional<std::uintptr_t> ByteSet::first_common(const ByteSet& other) const {
  auto ours = runs_.begin();
  auto theirs = other.runs_.begin();
  while (ours != runs_.end() && theirs != other.runs_.end()) {
    const std::uint64_t word = std::max(ours->first, theirs->first);
    const std::uint64_t bits = ours->bits & theirs->bits;
    if (word < std::min(ours->end, theirs->end) && bits != 0)
      return word * word_bytes + std::countr_zero(bits);
    ours->end < theirs->end ? ++ours : ++theirs;
  }
  return std::nullopt;
}

void ByteSet::for_each_range(const std::function<void(std::uintptr_t, std::size_t)>& visit) const {
  for (const auto& [first, end, bits] : runs_) {
    if (bits == all) {
      visit(first * word_bytes, (end - first) * word_bytes);
      continue;
    }
    for (std::uint64_t word = first; word < end; ++word) {
      for (std::uint64_t left = bits; left != 0; left &= left + (left & -left)) {
        const int low = std::countr_zero(left);
        visit(word * word_bytes + low, std::countr_one(left >> low));
      }
    }
  }
}

}  // namespace lanewise::cpu::audit
