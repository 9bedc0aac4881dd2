#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include <cstddef>
#include "graph/step.h"

namespace lanewise::graph {

// Memory that is needed from one step to another, both included.
struct Lifetime {
  std::size_t bytes = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

struct SharedMemory {
  std::vector<std::size_t> block_bytes;
  std::vector<std::uint32_t> block_of;  // for each lifetime
};

// Gives lifetimes that do not meet the same block, unless they have fewer than `least_bytes`.
SharedMemory share_memory(std::span<const Lifetime> lifetimes, std::size_t least_bytes);

// The scratch buffers whose contents carry over between runs, by their placeholders. All the
// schedules of an executable use the same ones.
using KeptScratch = std::map<const core::Allocation*, AnyBuffer>;

// Real memory for the placeholders that a plan's steps still point to.
class ScratchMemory {
 public:
  ScratchMemory(core::DeviceState& device, const Layout& layout,
                std::span<const protocol::AllocationFate> fates, std::span<const Step> steps,
                KeptScratch& kept);

  std::size_t bytes() const { return bytes_; }
  bool holds(std::uint32_t region) const { return bases_.contains(region); }
  // Moves each placeholder to its memory.
  void relocate(Layout::Bases& bases) const;
  // Gives regions that share memory one number, so that their users are ordered.
  protocol::Footprint with_sharing(protocol::Footprint footprint) const;
  protocol::Sweep with_sharing(protocol::Sweep sweep) const;

 private:
  AnyBuffer arena_;
  std::size_t bytes_ = 0;
  std::map<std::uint32_t, std::uintptr_t> bases_;  // by region
  std::vector<std::uint32_t> first_sharer_;
};

}  // namespace lanewise::graph
