#include "fusion/plan/staging.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;

struct Access {
  const Stage* stage;
  Touch* touch;
};

// The bytes of each block, if no two blocks share any, placed so that every access stays aligned.
std::optional<Stripe> private_stripe(ArrayRef<Access> accesses, bool is_one_block,
                                     std::int64_t base_alignment) {
  std::optional<Stripe> all;
  std::int64_t alignment = 1;
  for (const auto& [stage, touch] : accesses) {
    if (!touch->is_plain() || !touch->site->access->has_one_base) return std::nullopt;
    const std::optional<Stripe> own =
        is_one_block ? Stripe{0, touch->range.begin, touch->range.end} : by_block(*stage, *touch);
    if (!own || (!is_one_block && !meet_in_one_unit(all ? all : own, own))) return std::nullopt;
    all = all ? all->hull(*own) : *own;
    alignment =
        std::max<std::int64_t>(alignment, getLoadStoreAlignment(&touch->instruction()).value());
  }
  if (all->stride % alignment != 0 || std::min<std::int64_t>(base_alignment, 16) < alignment)
    return std::nullopt;
  // Wider still if that is free, since threads may be joined into wider accesses.
  const std::int64_t unit = std::gcd(all->stride, 16);
  all->begin = analysis::floor_div(all->begin, unit) * unit;
  return all;
}

}  // namespace

void stage_in_shared_memory(Group& group, ArrayRef<protocol::Allocation> allocations,
                            const Machine& machine,
                            function_ref<bool(const ByteRange&)> ends_here) {
  if (group.is_map()) return;
  std::vector<Access> accesses;
  for (const Stage& stage : group.stages) {
    for (Touch* touch : touches_of(nodes_of(stage))) accesses.push_back({&stage, touch});
  }
  for (const auto& cluster :
       find_clusters(accesses, [](const Access& each) { return each.touch->range; })) {
    const auto is_needed = [&](const Access& each) {
      return each.touch->writes && !ends_here(each.touch->range);
    };
    if (none_of(cluster.items, [](const Access& each) { return each.touch->reads_memory(); }) ||
        any_of(group.inputs,
               [&](const ByteRange& input) { return input.overlaps(cluster.range); }) ||
        any_of(cluster.items, is_needed)) {
      continue;
    }
    const std::optional<Stripe> stripe = private_stripe(
        cluster.items, group.grid == Dim3(1), allocations[cluster.range.allocation].alignment);
    if (!stripe || stripe->width() > machine.staging_room(group)) continue;
    for (const Access& each : cluster.items) each.touch->staging = group.staged.size();
    group.staged.push_back(*stripe);
  }
}

}  // namespace lanewise::fusion
