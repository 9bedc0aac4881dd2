#include "cpu/run/buffer_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

namespace lanewise::cpu {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t least_mapped_bytes = 128 << 10;
constexpr std::size_t huge_page_bytes = 2 << 20;
// Sixteen buffers in a row start at different offsets within 4 KB, by which a processor matches
// loads to earlier stores, and neighbours start far apart. On huge pages they also differ in the
// bits that choose a set of the larger caches.
constexpr std::size_t stagger_bytes = 4096 + 3 * alignment;
constexpr unsigned stagger_steps = 16;

std::uintptr_t round_down(std::uintptr_t value, std::size_t step) { return value / step * step; }
std::uintptr_t round_up(std::uintptr_t value, std::size_t step) {
  return round_down(value + step - 1, step);
}

std::size_t page_bytes_for(std::size_t bytes) {
  return bytes >= huge_page_bytes ? huge_page_bytes : getpagesize();
}

void unmap(std::uintptr_t begin, std::uintptr_t end) {
  if (begin < end) munmap(reinterpret_cast<void*>(begin), end - begin);
}

}  // namespace

void* BufferMemory::allocate(std::size_t bytes) {
  if (bytes < least_mapped_bytes)
    return std::aligned_alloc(alignment, round_up(bytes + 1, alignment));
  const std::size_t page = page_bytes_for(bytes);
  const std::size_t offset = mapped_count_++ % stagger_steps * stagger_bytes % page;
  const std::size_t used = round_up(offset + bytes, getpagesize());
  void* pages =
      mmap(nullptr, used + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  const auto mapped = reinterpret_cast<std::uintptr_t>(pages);
  const std::uintptr_t begin = round_up(mapped, page);
  unmap(mapped, begin);
  unmap(begin + used, mapped + used + page);
  if (page == huge_page_bytes) madvise(reinterpret_cast<void*>(begin), used, MADV_HUGEPAGE);
  return reinterpret_cast<void*>(begin + offset);
}

void BufferMemory::release(void* address, std::size_t bytes) {
  if (bytes < least_mapped_bytes) return std::free(address);
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  unmap(round_down(begin, page_bytes_for(bytes)), begin + bytes);
}

}  // namespace lanewise::cpu
