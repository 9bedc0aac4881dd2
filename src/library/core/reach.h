#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/allocation.h"
#include "protocol/variant.h"

namespace lanewise::core {

// Gathers the memory that a launch's arguments reach, and from it the facts that hold.
class Reach {
 public:
  static constexpr std::size_t small_bytes = std::size_t{1} << 31;

  // A slice counts as its whole allocation, since a kernel may index backwards from it.
  void add(const Allocation& allocation, const void* address) {
    disjoint_ &= !allocation.is_variable;
    add({allocation.base, allocation.bytes}, address);
  }

  void add(std::span<const std::byte> memory, const void* address) {
    const auto first = reinterpret_cast<std::uintptr_t>(memory.data());
    const Range range{first, first + memory.size()};
    aligned_ &= reinterpret_cast<std::uintptr_t>(address) % 16 == 0;
    small_ &= memory.size() < small_bytes;
    disjoint_ &= count_ < ranges_.size();
    if (!disjoint_) return;
    for (std::size_t i = 0; i < count_; ++i) {
      disjoint_ &= range.end <= ranges_[i].begin || ranges_[i].end <= range.begin;
    }
    ranges_[count_++] = range;
  }

  // No pointer can overlap an array.
  void add_texture(const Allocation& allocation, protocol::TextureFact fact) {
    if (!allocation.array) add(allocation, nullptr);
    small_ &= allocation.bytes < small_bytes;
    textures_.push_back(fact);
  }

  // A raw pointer has the facts of the buffer that it points into.
  void add_address(const DeviceState& device, const void* address, bool may_write) {
    if (!address) return;
    Allocation* allocation = device.backend().addresses().find(address);
    if (!allocation) return add_unknown();
    if (allocation->is_variable && may_write) allocation->may_change_unseen = true;
    add(*allocation, address);
  }

  void add_unknown() { small_ = disjoint_ = false; }

  // Alignment helps only where accesses can be reordered, so it is not a variant of its own.
  protocol::Specialization facts(Dim3 block) const {
    return {.block = block,
            .small_buffers = small_,
            .aligned = aligned_ && disjoint_,
            .disjoint = disjoint_,
            .textures = textures_};
  }

 private:
  struct Range {
    std::uintptr_t begin, end;
  };

  std::array<Range, 64> ranges_;
  std::size_t count_ = 0;
  bool small_ = true;
  bool aligned_ = true;
  bool disjoint_ = true;
  std::vector<protocol::TextureFact> textures_;
};

}  // namespace lanewise::core
