#include "graph/scratch_memory.h"

#include <algorithm>
#include <numeric>

#include "support/aligned_bytes.h"

namespace lanewise::graph {
namespace {

using core::Access;

// Sharing orders steps that could have run at once, which on a GPU a small buffer does not repay.
constexpr std::size_t least_shared_on_gpu = 1 << 20;

// By region, for the placeholders that are used.
std::map<std::uint32_t, Lifetime> find_lifetimes(const Layout& layout,
                                                 std::span<const Step> steps) {
  std::map<std::uint32_t, Lifetime> lifetimes;
  std::size_t last_unbounded = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const auto [region, offset] : steps[i].addresses(layout)) {
      const core::Allocation& allocation = *Access::allocation(layout.buffer_of(region));
      if (!allocation.is_placeholder) continue;
      lifetimes.try_emplace(region, allocation.bytes, i).first->second.last = i;
    }
    const protocol::Footprint& footprint = steps[i].plan.footprint;
    if (footprint.reads_anywhere || footprint.writes_anywhere) last_unbounded = i;
  }
  // A kernel may have stored the address where such a step finds it.
  for (auto& [region, lifetime] : lifetimes)
    lifetime.last = std::max(lifetime.last, last_unbounded);
  return lifetimes;
}

}  // namespace

ScratchMemory::ScratchMemory(core::DeviceState& device, const Layout& layout,
                             std::span<const protocol::AllocationFate> fates,
                             std::span<const Step> steps, KeptScratch& kept)
    : first_sharer_(fates.size()) {
  std::iota(first_sharer_.begin(), first_sharer_.end(), 0);
  std::vector<std::uint32_t> regions;
  std::vector<Lifetime> temporaries;
  for (const auto& [region, lifetime] : find_lifetimes(layout, steps)) {
    if (fates[region] == protocol::AllocationFate::kept) {
      AnyBuffer& memory = kept[Access::allocation(layout.buffer_of(region))];
      if (memory.empty()) memory = device.handle().zero_bytes(lifetime.bytes);
      bases_[region] = core::start_of(memory);
      bytes_ += lifetime.bytes;
    } else {
      regions.push_back(region);
      temporaries.push_back(lifetime);
    }
  }

  const bool on_gpu = device.properties().kind == DeviceKind::cuda;
  const SharedMemory shared = share_memory(temporaries, on_gpu ? least_shared_on_gpu : 0);
  std::vector<std::size_t> offsets{0};
  for (const std::size_t bytes : shared.block_bytes) {
    offsets.push_back(offsets.back() + align_up(bytes, 256));
  }
  arena_ = device.handle().allocate(offsets.back());
  bytes_ += arena_.size_bytes();
  std::map<std::uint32_t, std::uint32_t> first_in_block;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const std::uint32_t block = shared.block_of[i];
    bases_[regions[i]] = core::start_of(arena_) + offsets[block];
    first_sharer_[regions[i]] = first_in_block.try_emplace(block, regions[i]).first->second;
  }
}

void ScratchMemory::relocate(Layout::Bases& bases) const {
  for (const auto [region, base] : bases_) bases[region] = base;
}

protocol::Footprint ScratchMemory::with_sharing(protocol::Footprint footprint) const {
  for (auto* ranges : {&footprint.reads, &footprint.writes}) {
    for (protocol::ByteRange& range : *ranges) range.allocation = first_sharer_[range.allocation];
  }
  return footprint;
}

protocol::Sweep ScratchMemory::with_sharing(protocol::Sweep sweep) const {
  for (auto& track : sweep.tracks) track.range.allocation = first_sharer_[track.range.allocation];
  return sweep;
}

SharedMemory share_memory(std::span<const Lifetime> lifetimes, std::size_t least_bytes) {
  using Index = std::multimap<std::size_t, std::uint32_t>;
  Index by_first;
  for (std::uint32_t i = 0; i < lifetimes.size(); ++i) by_first.emplace(lifetimes[i].first, i);

  SharedMemory shared{.block_of = std::vector<std::uint32_t>(lifetimes.size())};
  Index busy;  // blocks, by their last step
  Index idle;  // blocks, by their size
  for (const auto [first, i] : by_first) {
    for (; !busy.empty() && busy.begin()->first < first; busy.erase(busy.begin())) {
      idle.emplace(shared.block_bytes[busy.begin()->second], busy.begin()->second);
    }
    const std::size_t bytes = lifetimes[i].bytes;
    const bool shares = bytes >= least_bytes;
    std::uint32_t block = shared.block_bytes.size();
    if (shares && !idle.empty()) {
      // The smallest that fits, or else the largest, which grows.
      const auto fit = idle.lower_bound(bytes);
      block = idle.extract(fit == idle.end() ? std::prev(fit) : fit).mapped();
      shared.block_bytes[block] = std::max(shared.block_bytes[block], bytes);
    } else {
      shared.block_bytes.push_back(bytes);
    }
    shared.block_of[i] = block;
    if (shares) busy.emplace(lifetimes[i].last, block);
  }
  return shared;
}

}  // namespace lanewise::graph
