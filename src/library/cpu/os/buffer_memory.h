#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <set>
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
  // One mapping with places of one size. It is unmapped with its last buffer.
  struct Slab {
    std::size_t bytes;
    std::byte* unused;  // the places from here to `end` have never been given out
    std::byte* end;
    std::size_t buffers = 0;
    std::vector<void*> freed;
  };

  void* map_alone(std::size_t bytes);
  void* take_place(std::size_t bytes);
  // False if the address is in no slab.
  bool free_place(std::byte* address, std::size_t bytes);

  std::atomic<unsigned> stagger_ = 0;
  std::atomic<int> lone_mappings_ = 0;

  ForkSafeMutex mutex_;
  std::map<std::byte*, Slab> slabs_;
  std::map<std::size_t, std::set<std::byte*>> slabs_with_room_;  // by the size of their buffers
};

}  // namespace lanewise::cpu
