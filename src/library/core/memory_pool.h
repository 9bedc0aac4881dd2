#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <utility>

#include "backend/backend.h"
#include "support/fork_safe_mutex.h"

namespace lanewise::core {

// Keeps freed blocks for reuse, up to a sixteenth of the device's memory.
class MemoryPool {
 public:
  explicit MemoryPool(backend::Backend& backend);

  std::size_t capacity() const { return capacity_; }

  // Both give null on failure. A block returns to the pool with its last owner.
  std::shared_ptr<void> reuse(std::size_t bytes, Memory memory);
  std::shared_ptr<void> allocate(std::size_t bytes, Memory memory);

  void trim();

 private:
  using Kind = std::pair<std::size_t, Memory>;
  using Blocks = std::multimap<Kind, void*>;

  std::shared_ptr<void> own(void* block, Kind kind);
  void give_back(void* block, Kind kind);
  void release(const Blocks& blocks);

  backend::Backend& backend_;
  const std::size_t capacity_;
  ForkSafeMutex mutex_;
  Blocks free_;
  std::size_t free_bytes_ = 0;
};

}  // namespace lanewise::core
