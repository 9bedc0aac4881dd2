#include "graph/layout.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <unordered_map>

#include "core/program_state.h"

namespace lanewise::graph {
namespace {

using core::Access;
using core::end_of;
using core::KernelState;
using core::start_of;

std::uint32_t alignment_of(std::uintptr_t address) { return 1U << std::countr_zero(address | 16); }

std::vector<std::uint32_t> sorted_by(std::size_t count, auto key) {
  std::vector<std::uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, key);
  return order;
}

// Numbers the kernels and their programs in the order of their first use.
class Catalog {
 public:
  // A program's variables are appended to `variables`, and mapped to their places there.
  Catalog(protocol::GraphDescription& description, std::vector<AnyBuffer>& variables)
      : description_(description), variables_(variables) {}

  std::uint32_t add(const Node& node) {
    const KernelState& kernel = Access::state(*node.kernel);
    const auto [entry, is_new] = kernels_.try_emplace(&kernel.info(), kernels_.size());
    if (is_new) {
      description_.kernels.push_back(
          {add_program(kernel), kernel.info().symbol, kernel.info().code.bitcode, node.constants});
    }
    return entry->second;
  }

 private:
  std::uint32_t add_program(const KernelState& kernel) {
    const protocol::ParsedProgram& parsed = kernel.parsed();
    const auto [entry, is_new] = programs_.try_emplace(&parsed, programs_.size());
    if (!is_new) return entry->second;
    protocol::GraphProgram& program = description_.programs.emplace_back();
    for (const protocol::VariableInfo& variable : parsed.variables) {
      program.variables[variable.symbol] = variables_.size();
      variables_.push_back(kernel.program().storage(variable.symbol));
    }
    return entry->second;
  }

  protocol::GraphDescription& description_;
  std::vector<AnyBuffer>& variables_;
  std::unordered_map<const protocol::KernelInfo*, std::uint32_t> kernels_;
  std::unordered_map<const protocol::ParsedProgram*, std::uint32_t> programs_;
};

}  // namespace

Layout::Layout(const Recording& recording, std::span<const AnyBuffer> buffers) {
  description_.has_raw_pointers = recording.has_raw_pointers();
  Catalog catalog(description_, variables_);
  std::vector<std::uint32_t> kernels;
  for (const Node& node : recording.nodes()) {
    const bool has_ir = node.kernel && node.why_opaque().empty();
    kernels.push_back(has_ir ? catalog.add(node) : 0);
  }
  std::vector<AnyBuffer> all(buffers.begin(), buffers.end());
  all.insert(all.end(), variables_.begin(), variables_.end());
  find_regions(recording, all);
  for (protocol::GraphProgram& program : description_.programs) {
    for (auto& [symbol, index] : program.variables) {
      index = addresses_[buffers.size() + index].allocation;
    }
  }
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    description_.nodes.push_back(describe(recording.nodes()[i], kernels[i]));
  }
}

void Layout::find_regions(const Recording& recording, std::span<const AnyBuffer> buffers) {
  struct Extent {
    std::uintptr_t begin, end;
    bool is_scratch;
    std::optional<std::uint32_t> region;
  };
  std::vector<AnyBuffer> wholes(buffers.size());
  std::ranges::transform(buffers, wholes.begin(), Access::whole);
  std::vector<Extent> extents;
  std::vector<std::size_t> extent_of(buffers.size());
  for (const auto i : sorted_by(wholes.size(), [&](auto i) { return start_of(wholes[i]); })) {
    if (extents.empty() || extents.back().end <= start_of(wholes[i])) {
      extents.push_back({start_of(wholes[i]), 0, true});
    }
    extents.back().end = std::max(extents.back().end, end_of(wholes[i]));
    extents.back().is_scratch &= recording.is_scratch(wholes[i]);
    extent_of[i] = extents.size() - 1;
  }
  // Numbering by first use keeps the description the same wherever the buffers lie.
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    auto& [begin, end, is_scratch, region] = extents[extent_of[i]];
    if (!region) {
      region = wholes_.size();
      wholes_.push_back(wholes[i]);
      bases_.push_back(begin);
      description_.allocations.emplace_back(end - begin, alignment_of(begin), is_scratch);
    }
    addresses_.emplace_back(*region, start_of(buffers[i]) - begin);
    sizes_.push_back(static_cast<std::int64_t>(buffers[i].size_bytes()));
  }
}

protocol::PackedArguments Layout::arguments_of(const Node& node) const {
  protocol::PackedArguments arguments{.bytes = node.bytes, .run_time = node.run_time};
  for (const Use& use : node.uses) {
    if (use.texture_format) {
      arguments.textures[use.place] = {range_of(use), *use.texture_format};
    } else {
      arguments.pointers[use.place] = address_of(use);
    }
  }
  return arguments;
}

protocol::ByteRange Layout::range_of(const Use& use) const {
  const auto [region, offset] = address_of(use);
  return {region, offset, offset + sizes_[use.index]};
}

protocol::GraphNode Layout::describe(const Node& node, std::uint32_t kernel) const {
  if (node.product || node.copies_array) {
    protocol::Footprint footprint;
    for (const Use& use : node.uses) {
      if (use.may_write) footprint.writes.push_back(range_of(use));
      if (!use.may_write || (node.product && node.product->reads_result())) {
        footprint.reads.push_back(range_of(use));
      }
    }
    return footprint;
  }
  if (!node.kernel) {
    const protocol::Address to = address_of(node.uses[0]);
    const std::int64_t bytes = range_of(node.uses[0]).size();
    if (node.type == Operation::Type::fill) return protocol::FillNode{to, bytes, node.bytes};
    return protocol::CopyNode{to, address_of(node.uses[1]), bytes};
  }
  if (node.why_opaque().empty()) {
    return protocol::LaunchNode{kernel, node.config.grid, node.config.block,
                                static_cast<std::uint64_t>(node.config.shared_bytes),
                                arguments_of(node)};
  }
  protocol::Footprint footprint{.reads_anywhere = true, .writes_anywhere = true};
  for (const Use& use : node.uses) {
    const std::uint32_t region = address_of(use).allocation;
    footprint.reads.push_back({region, 0, description_.allocations[region].bytes});
  }
  footprint.writes = footprint.reads;
  return footprint;
}

std::map<std::uintptr_t, std::uint32_t> Layout::regions_by_address(
    std::span<const AnyBuffer> buffers) const {
  std::map<std::uintptr_t, std::uint32_t> regions;
  for (std::size_t i = 0; i < addresses_.size(); ++i) {
    regions.emplace(start_of(buffer_at(buffers, i)), addresses_[i].allocation);
  }
  return regions;
}

std::variant<Layout::Bases, std::string> Layout::locate(std::span<const AnyBuffer> buffers,
                                                        std::span<const RegionUse> uses) const {
  const auto& regions = description_.allocations;
  Bases bases(regions.size());
  for (std::size_t i = 0; i < addresses_.size(); ++i) {
    const AnyBuffer& buffer = buffer_at(buffers, i);
    const auto [region, offset] = addresses_[i];
    const std::uintptr_t base = start_of(buffer) - offset;
    if (bases[region] != 0 && bases[region] != base) {
      return "slices of one buffer no longer lie as they did";
    }
    bases[region] = base;
    if (base == bases_[region]) continue;
    const AnyBuffer whole = Access::whole(buffer);
    if (base + uses[region].begin < start_of(whole) || end_of(whole) < base + uses[region].end) {
      return "a slice was replaced by one with less memory around it";
    }
    if (base % regions[region].alignment != 0) return "a buffer is less aligned than it was";
  }
  std::uintptr_t used_end = 0;
  std::uintptr_t written_end = 0;
  const auto first_used = [&](auto region) { return bases[region] + uses[region].begin; };
  for (const auto region : sorted_by(bases.size(), first_used)) {
    const auto [begin, end, is_written] = uses[region];
    if (begin >= end) continue;
    if (first_used(region) < (is_written ? used_end : written_end)) {
      return "a buffer that is written now overlaps another";
    }
    used_end = std::max(used_end, bases[region] + end);
    if (is_written) written_end = std::max(written_end, bases[region] + end);
  }
  return bases;
}

}  // namespace lanewise::graph
