#include "cpu/audit/byte_map.h"

#include <algorithm>

namespace lanewise::cpu::audit {

ByteMap::ByteMap(std::uintptr_t begin, std::uintptr_t end)
    : first_(begin / word_bytes),
      count_(end / word_bytes + 1 - first_),
      words_(static_cast<std::uint64_t*>(std::calloc(count_, sizeof(std::uint64_t))), std::free),
      is_page_used_(count_ / page_words + 1) {
  if (!words_) throw std::bad_alloc();
}

ByteSet ByteMap::to_set() const {
  ByteSet set;
  for (std::size_t page = 0; page < is_page_used_.size(); ++page) {
    if (!is_page_used_[page]) continue;
    for (std::size_t i = page * page_words; i < std::min((page + 1) * page_words, count_); ++i)
      set.add_words(first_ + i, 1, words_[i]);
  }
  return set;
}

std::uintptr_t ByteMap::find(std::uintptr_t address, std::uintptr_t end, bool value) const {
  for (; address < end; address = (address / word_bytes + 1) * word_bytes) {
    const std::uint64_t word =
        std::atomic_ref(at(address / word_bytes)).load(std::memory_order_relaxed);
    const std::uint64_t wanted = (value ? word : ~word) >> address % word_bytes;
    if (wanted != 0) return std::min(address + std::countr_zero(wanted), end);
  }
  return end;
}

}  // namespace lanewise::cpu::audit
