#include "cpu/run/buffer_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <utility>

#include "cpu/run/mapping.h"
#include "support/align.h"

namespace lanewise::cpu {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t least_mapped_bytes = 128 << 10;
constexpr std::size_t slab_bytes = 4 << 20;
// Kernels that read a little past a buffer work on a GPU, so a slab's ends stay unused.
constexpr std::size_t slab_margin_bytes = 64 << 10;
constexpr std::size_t huge_page_bytes = 2 << 20;
// Sixteen buffers in a row start at different offsets within 4 KB, by which a processor matches
// loads to earlier stores, and neighbours start far apart. On huge pages they also differ in the
// bits that choose a set of the larger caches.
constexpr std::size_t stagger_bytes = 4096 + 3 * alignment;
constexpr unsigned stagger_steps = 16;

std::uintptr_t round_down(std::uintptr_t value, std::size_t step) { return value / step * step; }

std::size_t page_bytes_for(std::size_t bytes) {
  return bytes >= huge_page_bytes ? huge_page_bytes : getpagesize();
}

void unmap(std::uintptr_t begin, std::uintptr_t end) {
  if (begin < end) munmap(reinterpret_cast<void*>(begin), end - begin);
}

}  // namespace

void* BufferMemory::allocate(std::size_t bytes) {
  if (bytes < least_mapped_bytes) return allocate_small(bytes);
  const std::size_t page = page_bytes_for(bytes);
  const std::size_t offset = mapped_count_++ % stagger_steps * stagger_bytes % page;
  const std::size_t used = align_up(offset + bytes, getpagesize());
  std::byte* pages = map_apart(used + page, PROT_READ | PROT_WRITE);
  if (!pages) return nullptr;
  const auto mapped = reinterpret_cast<std::uintptr_t>(pages);
  const std::uintptr_t begin = align_up(mapped, page);
  unmap(mapped, begin);
  unmap(begin + used, mapped + used + page);
  if (page == huge_page_bytes) madvise(reinterpret_cast<void*>(begin), used, MADV_HUGEPAGE);
  return reinterpret_cast<void*>(begin + offset);
}

void* BufferMemory::allocate_small(std::size_t bytes) {
  std::scoped_lock lock(mutex_);
  if (std::vector<void*>& places = free_places_[bytes]; !places.empty()) {
    void* place = places.back();
    places.pop_back();
    return place;
  }
  // The gap staggers buffers whose size is a power of two.
  const std::size_t taken = align_up(bytes, alignment) + alignment;
  if (rest_of_slab_.size() < taken) {
    std::byte* slab = map_apart(slab_bytes, PROT_READ | PROT_WRITE);
    if (!slab) return nullptr;
    rest_of_slab_ = {slab + slab_margin_bytes, slab_bytes - 2 * slab_margin_bytes};
  }
  return std::exchange(rest_of_slab_, rest_of_slab_.subspan(taken)).data();
}

void BufferMemory::release(void* address, std::size_t bytes) {
  if (bytes < least_mapped_bytes) {
    std::scoped_lock lock(mutex_);
    return free_places_[bytes].push_back(address);
  }
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  unmap(round_down(begin, page_bytes_for(bytes)), begin + bytes);
}

}  // namespace lanewise::cpu
