#include "tuning/trial_data.h"

#include <fmt/format.h>

#include "graph/ask_compiler.h"

namespace lanewise::tuning {
namespace {

using core::Access;

struct Usage {
  std::vector<bool> is_read;  // by region
  std::vector<bool> is_written;
  std::vector<bool> has_texture;  // which cannot be moved to a copy
  bool reaches_anywhere = false;
};

Usage find_usage(const graph::Recording& recording, const graph::Layout& layout,
                 bool allow_side_effects) {
  const std::size_t regions = layout.description().allocations.size();
  Usage usage{std::vector<bool>(regions), std::vector<bool>(regions), std::vector<bool>(regions)};
  auto node = recording.nodes().begin();
  for (const protocol::NodeAnalysis& analysis : graph::analyse(recording, layout)) {
    const protocol::Footprint& footprint = analysis.footprint;
    if (footprint.writes_anywhere && !allow_side_effects) {
      throw UsageError(fmt::format(
          "tuning cannot keep kernel '{}' to copies of its data, because it may print or write "
          "beyond its buffers; set allow_side_effects to tune it anyway",
          node->name()));
    }
    usage.reaches_anywhere |= footprint.reads_anywhere || footprint.writes_anywhere;
    if (footprint.writes_anywhere) usage.is_written.assign(regions, true);
    for (const auto& range : footprint.reads) usage.is_read[range.allocation] = true;
    for (const auto& range : footprint.writes) usage.is_written[range.allocation] = true;
    for (const graph::Use& use : node->uses) {
      if (use.texture_format) usage.has_texture[layout.address_of(use).allocation] = true;
    }
    ++node;
  }
  return usage;
}

}  // namespace

TrialData::TrialData(const graph::Recording& recording, const graph::Schedule& schedule,
                     bool allow_side_effects)
    : device_(recording.device()), bases_(schedule.bases()) {
  const graph::Layout& layout = schedule.layout();
  const Usage usage = find_usage(recording, layout, allow_side_effects);
  device_.handle().synchronize();
  for (std::uint32_t index = 0; index < bases_.size(); ++index) {
    // Nothing outlives a run in the other scratch buffers.
    const bool is_kept = schedule.plan().allocations[index] == protocol::AllocationFate::kept;
    if (!is_kept || !usage.is_written[index]) continue;
    core::Allocation* original = Access::allocation(layout.buffer_of(index));
    if (original->is_placeholder && !schedule.has_memory_for(index)) continue;

    // The same place in a cache line keeps the alignment that the code was compiled for.
    const std::size_t offset = bases_[index] % 256;
    const auto bytes = static_cast<std::size_t>(layout.description().allocations[index].bytes);
    Region region{.copy = device_.allocate(offset + bytes, Memory::device),
                  .pristine = reinterpret_cast<void*>(bases_[index]),
                  .bytes = bytes,
                  .is_read = usage.is_read[index] || usage.reaches_anywhere,
                  .is_in_place = original->is_variable || original->array ||
                                 usage.reaches_anywhere || usage.has_texture[index],
                  .original = original};
    region.working = static_cast<std::byte*>(region.copy.address()) + offset;
    restore(region);
    if (region.is_in_place) std::swap(region.working, region.pristine);
    bases_[index] = reinterpret_cast<std::uintptr_t>(region.working);
    regions_.push_back(std::move(region));
  }
}

TrialData::~TrialData() {
  try {
    for (const Region& region : regions_) {
      if (region.is_in_place) restore(region);
    }
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch)
    // A fault has ended the use of this GPU, and is being reported.
  }
}

void TrialData::reset() const {
  for (const Region& region : regions_) {
    if (region.is_read) restore(region);
  }
}

void TrialData::restore(const Region& region) const {
  device_.copy_now(region.working, region.pristine, region.bytes);
  ++region.original->host_writes;
}

}  // namespace lanewise::tuning
