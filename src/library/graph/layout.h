#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "graph/recording.h"

namespace lanewise::graph {

// A graph in the compiler's terms, for one choice of buffers. Buffers that share memory form one
// region, which the compiler calls an allocation.
class Layout {
 public:
  using Bases = std::vector<std::uintptr_t>;  // where each region starts

  // The bytes of a region between the first and the last that a run may touch.
  struct RegionUse {
    std::int64_t begin = INT64_MAX;
    std::int64_t end = 0;
    bool is_written = false;
  };

  Layout(const Recording& recording, std::span<const AnyBuffer> buffers);

  const protocol::GraphDescription& description() const { return description_; }
  const protocol::Address& address_of(const Use& use) const { return addresses_[use.index]; }
  protocol::ByteRange range_of(const Use& use) const;
  // Also for a launch that the compiler sees only as a footprint.
  protocol::PackedArguments arguments_of(const Node& node) const;
  // All of one of the allocations in a region.
  const AnyBuffer& buffer_of(std::uint32_t region) const { return wholes_[region]; }

  // The region of each use's buffer and of each variable, by its address.
  std::map<std::uintptr_t, std::uint32_t> regions_by_address(
      std::span<const AnyBuffer> buffers) const;

  // Where the regions are with other buffers, or else why the description is not true of those.
  std::variant<Bases, std::string> locate(std::span<const AnyBuffer> buffers,
                                          std::span<const RegionUse> uses) const;

 private:
  const AnyBuffer& buffer_at(std::span<const AnyBuffer> buffers, std::size_t index) const {
    return index < buffers.size() ? buffers[index] : variables_[index - buffers.size()];
  }
  void find_regions(const Recording& recording, std::span<const AnyBuffer> buffers);
  protocol::GraphNode describe(const Node& node, std::uint32_t kernel) const;

  protocol::GraphDescription description_;
  std::vector<AnyBuffer> variables_;
  std::vector<protocol::Address> addresses_;  // of each use, then of each variable
  std::vector<std::int64_t> sizes_;           // likewise
  std::vector<AnyBuffer> wholes_;
  Bases bases_;
};

}  // namespace lanewise::graph
