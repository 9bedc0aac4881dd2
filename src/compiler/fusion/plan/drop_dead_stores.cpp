#include "fusion/plan/drop_dead_stores.h"

#include "fusion/plan/staging.h"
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

}  // namespace lanewise::fusion
