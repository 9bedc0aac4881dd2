#pragma once

#include <atomic>
#include <cstddef>

namespace lanewise::cpu {

// Memory for buffers, aligned to 256 bytes. Large ones are on huge pages, and start at staggered
// offsets so that equal indices of different buffers do not collide in the caches.
class BufferMemory {
 public:
  // Null if there is no room.
  void* allocate(std::size_t bytes);
  static void release(void* address, std::size_t bytes);

 private:
  std::atomic<unsigned> mapped_count_ = 0;
};

}  // namespace lanewise::cpu
