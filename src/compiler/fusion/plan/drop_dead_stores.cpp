#include "fusion/plan/drop_dead_stores.h"

#include "fusion/plan/timeline.h"
#include "fusion/plan/trace_values.h"

namespace lanewise::fusion {

using namespace llvm;

void drop_dead_stores(std::vector<Group>& groups, ArrayRef<protocol::Allocation> allocations,
                      const Machine& machine) {
  Timeline timeline(groups, allocations);
  for (std::uint32_t position = groups.size(); position-- > 0;) {
    Group& group = groups[position];
    const std::vector<Node*> nodes = nodes_of(group);
    if (nodes.front()->obstacle) continue;
    const std::vector<Touch*> touches = touches_of(nodes);
    std::vector<Touch*> dead;
    bool has_effect = any_of(nodes, [](const Node* node) { return node->summary().can_fail; });
    for (Touch* store : touches) {
      if (!store->writes) continue;
      const auto may_see_it = [&](const Touch* load) {
        return load->reads_memory() && load->range.overlaps(store->range) &&
               !(load->cell && load->cell == store->cell);
      };
      const bool is_read_later = !timeline.readers(position, store->range, 0);
      has_effect |= is_read_later;
      if (!is_read_later && store->is_plain() && store->site->access->has_one_base &&
          none_of(touches, may_see_it)) {
        dead.push_back(store);
      }
    }
    if (!has_effect) {
      timeline.forget_reads(position);
      group = {};
    } else if (machine.gets_own_code(group)) {
      for (Touch* store : dead) store->is_dead = true;
      stage_in_shared_memory(group, allocations, machine, [&](const ByteRange& range) {
        return timeline.readers(position, range, 0).has_value();
      });
      trace_values(group);
    }
  }
  std::erase_if(groups, [](const Group& group) { return group.stages.empty(); });
}

namespace {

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
