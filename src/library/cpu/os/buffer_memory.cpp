#include "cpu/os/buffer_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <utility>

#include "cpu/os/mapping.h"
#include "support/aligned_bytes.h"

namespace lanewise::cpu {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t least_mapped_bytes = 128 << 10;
// Linux allows a process 65,530 mappings, so beyond this many large buffers share slabs too.
constexpr int most_lone_mappings = 16384;
constexpr std::size_t least_slab_bytes = 4 << 20;
constexpr std::size_t least_places_in_slab = 32;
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
  const bool is_alone = bytes >= least_mapped_bytes && lone_mappings_ < most_lone_mappings;
  return is_alone ? map_alone(bytes) : take_place(bytes);
}

void* BufferMemory::map_alone(std::size_t bytes) {
  const std::size_t page = page_bytes_for(bytes);
  const std::size_t offset = stagger_++ % stagger_steps * stagger_bytes % page;
  const std::size_t used = align_up(offset + bytes, getpagesize());
  std::byte* pages = map_apart(used + page, PROT_READ | PROT_WRITE);
  if (!pages) return nullptr;
  ++lone_mappings_;
  const auto mapped = reinterpret_cast<std::uintptr_t>(pages);
  const std::uintptr_t begin = align_up(mapped, page);
  unmap(mapped, begin);
  unmap(begin + used, mapped + used + page);
  if (page == huge_page_bytes) madvise(reinterpret_cast<void*>(begin), used, MADV_HUGEPAGE);
  return reinterpret_cast<void*>(begin + offset);
}

void* BufferMemory::take_place(std::size_t bytes) {
  // The gap staggers buffers whose size is a power of two.
  const std::size_t taken = align_up(bytes, alignment) + alignment;
  const std::scoped_lock lock(mutex_);
  std::set<std::byte*>& with_room = slabs_with_room_[bytes];
  if (with_room.empty()) {
    const std::size_t room = std::max(least_slab_bytes / taken, least_places_in_slab) * taken;
    const std::size_t start = slab_margin_bytes + stagger_++ % stagger_steps * stagger_bytes;
    const std::size_t total = start + room + slab_margin_bytes;
    std::byte* pages = map_apart(total, PROT_READ | PROT_WRITE, MAP_NORESERVE);
    if (!pages) return nullptr;
    // A huge page would give every size that is in use 2 MiB.
    madvise(pages, total, MADV_NOHUGEPAGE);
    slabs_.emplace(pages, Slab{total, pages + start, pages + start + room});
    with_room.insert(pages);
  }
  Slab& slab = slabs_.at(*with_room.begin());
  if (slab.freed.empty()) slab.freed.push_back(std::exchange(slab.unused, slab.unused + taken));
  void* place = slab.freed.back();
  slab.freed.pop_back();
  ++slab.buffers;
  if (slab.freed.empty() && slab.unused == slab.end) with_room.erase(with_room.begin());
  return place;
}

bool BufferMemory::free_place(std::byte* address, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  const auto after = slabs_.upper_bound(address);
  if (after == slabs_.begin()) return false;
  const auto entry = std::prev(after);
  auto& [pages, slab] = *entry;
  if (address >= slab.end) return false;
  if (--slab.buffers == 0) {
    munmap(pages, slab.bytes);
    slabs_with_room_[bytes].erase(pages);
    slabs_.erase(entry);
    return true;
  }
  const std::uintptr_t first = align_up(reinterpret_cast<std::uintptr_t>(address), getpagesize());
  const auto last = round_down(reinterpret_cast<std::uintptr_t>(address + bytes), getpagesize());
  if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_DONTNEED);
  slab.freed.push_back(address);
  slabs_with_room_[bytes].insert(pages);
  return true;
}

void BufferMemory::release(void* address, std::size_t bytes) {
  if (free_place(static_cast<std::byte*>(address), bytes)) return;
  --lone_mappings_;
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  unmap(round_down(begin, page_bytes_for(bytes)), begin + bytes);
}

}  // namespace lanewise::cpu
