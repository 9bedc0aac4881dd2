#include "core/memory_pool.h"

#include <algorithm>
#include <bit>

#include "support/aligned_bytes.h"

namespace lanewise::core {
namespace {

// Eight sizes between powers of two, so similar requests share blocks and waste at most an eighth.
std::size_t size_class(std::size_t bytes) {
  return align_up(bytes, std::clamp<std::size_t>(std::bit_floor(bytes) / 8, 256, 2 << 20));
}

}  // namespace

MemoryPool::MemoryPool(backend::Backend& backend)
    : backend_(backend), capacity_(backend.properties().memory_bytes / 16) {}

std::shared_ptr<void> MemoryPool::reuse(std::size_t bytes, Memory memory) {
  const Kind kind{size_class(bytes), memory};
  std::unique_lock lock(mutex_);
  const auto node = free_.extract(kind);
  if (!node) return nullptr;
  free_bytes_ -= kind.first;
  lock.unlock();
  return own(node.mapped(), kind);
}

std::shared_ptr<void> MemoryPool::allocate(std::size_t bytes, Memory memory) {
  const Kind kind{size_class(bytes), memory};
  void* block = backend_.allocate(kind.first, memory);
  return block ? own(block, kind) : nullptr;
}

void MemoryPool::trim() {
  std::unique_lock lock(mutex_);
  const Blocks blocks = std::exchange(free_, {});
  free_bytes_ = 0;
  lock.unlock();
  release(blocks);
}

std::shared_ptr<void> MemoryPool::own(void* block, Kind kind) {
  return {block, [this, kind](void* freed) { give_back(freed, kind); }};
}

void MemoryPool::give_back(void* block, Kind kind) {
  if (kind.first > capacity_) return backend_.release(block, kind.first, kind.second);
  Blocks evicted;
  std::unique_lock lock(mutex_);
  // Making room, rather than refusing, keeps sizes that are no longer used from filling the pool.
  while (free_bytes_ + kind.first > capacity_) {
    free_bytes_ -= evicted.insert(free_.extract(std::prev(free_.end())))->first.first;
  }
  free_.emplace(kind, block);
  free_bytes_ += kind.first;
  lock.unlock();
  release(evicted);
}

void MemoryPool::release(const Blocks& blocks) {
  for (const auto& [kind, block] : blocks) backend_.release(block, kind.first, kind.second);
}

}  // namespace lanewise::core
