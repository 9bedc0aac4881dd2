#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "support/fork_safe_mutex.h"

namespace lanewise::cpu {

// Memory for buffers, aligned to 256 bytes. None is on the heap, which a stray write would corrupt.
// Large ones are on huge pages, and start at staggered offsets so that equal indices of different
// buffers do not collide in the caches.
class BufferMemory {
 public:
  // Null if there is no room.
  void* allocate(std::size_t bytes);
  void release(void* address, std::size_t bytes);

 private:
  void* allocate_small(std::size_t bytes);

  std::atomic<unsigned> mapped_count_ = 0;
  // Small buffers are cut from slabs, and their places are kept for others of the same size.
  ForkSafeMutex mutex_;
  std::span<std::byte> rest_of_slab_;
  std::map<std::size_t, std::vector<void*>> free_places_;
};

}  // namespace lanewise::cpu
