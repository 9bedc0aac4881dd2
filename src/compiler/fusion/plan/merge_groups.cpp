#include "fusion/plan/merge_groups.h"

#include <llvm/ADT/IntEqClasses.h>

#include "fusion/plan/trace_values.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;
using Ids = std::vector<std::uint32_t>;

// These bound the work for each group, so that the whole pass is linear.
constexpr std::size_t max_partners = 64;
constexpr std::size_t max_edges_searched = 512;

// The dependencies between groups, and an order that respects them, kept up as groups merge.
class Schedule {
 public:
  explicit Schedule(const std::vector<Ids>& dependencies)
      : merged_(dependencies.size()),
        earlier_(dependencies),
        later_(dependencies.size()),
        position_(dependencies.size()) {
    std::iota(position_.begin(), position_.end(), 0);
    for (const auto [id, waits] : enumerate(dependencies)) {
      for (const std::uint32_t other : waits) later_[other].push_back(id);
    }
  }

  std::uint32_t leader(std::uint32_t id) const { return merged_.findLeader(id); }
  std::uint32_t position(std::uint32_t id) const { return position_[id]; }

  // Reorders groups so that the two can run as one, after Pearce and Kelly, "A dynamic topological
  // sort algorithm for directed acyclic graphs" (2006). Returns the position at which they can, or
  // nothing if another group must run between them.
  std::optional<std::uint32_t> bring_together(std::uint32_t first, std::uint32_t second) {
    const std::optional<Ids> after = between(first, second, later_);
    if (after && after->empty()) return position_[second];
    std::optional<Ids> order = between(second, first, earlier_);
    if (order && order->empty()) return position_[first];
    if (!order || !after) return std::nullopt;
    order->insert(order->end(), {first, second});
    append_range(*order, *after);
    Ids positions;
    for (const std::uint32_t id : *order) positions.push_back(position_[id]);
    sort(positions);
    for (const auto [id, position] : zip(*order, positions)) position_[id] = position;
    return position_[first];
  }

  std::uint32_t merge(std::uint32_t first, std::uint32_t second, std::uint32_t position) {
    const std::uint32_t id = merged_.join(first, second);
    const std::uint32_t other = id == first ? second : first;
    for (std::vector<Ids>* edges : {&earlier_, &later_}) {
      Ids& own = (*edges)[id];
      append_range(own, std::exchange((*edges)[other], {}));
      erase_if(own, [&](std::uint32_t end) { return leader(end) == id; });
    }
    position_[id] = position;
    return id;
  }

 private:
  // The groups between the two that can be reached from `from`, in order. Nothing if they lead to
  // `to`.
  std::optional<Ids> between(std::uint32_t from, std::uint32_t to,
                             const std::vector<Ids>& edges) const {
    const auto [low, high] = std::minmax(position_[from], position_[to]);
    SetVector<std::uint32_t, Ids> reached;
    reached.insert(from);
    std::size_t searched = 0;
    for (std::size_t i = 0; i < reached.size(); ++i) {
      for (const std::uint32_t end : edges[reached[i]]) {
        const std::uint32_t next = leader(end);
        if (++searched > max_edges_searched || (next == to && i > 0)) return std::nullopt;
        if (low < position_[next] && position_[next] < high) reached.insert(next);
      }
    }
    Ids found(reached.begin() + 1, reached.end());
    std::ranges::sort(found, {}, [&](std::uint32_t id) { return position_[id]; });
    return found;
  }

  IntEqClasses merged_;
  std::vector<Ids> earlier_;
  std::vector<Ids> later_;
  Ids position_;
};

// Whether running as one would spare a good part of the reads of the smaller group. Small
// groups do better side by side, where they keep their threads.
bool gain_by_sharing(const Group& first, const Group& second, const Machine& machine) {
  std::vector<Touch*> shared;
  const std::vector<Touch*> earlier = touches_of(nodes_of(first));
  for (Touch* b : touches_of(nodes_of(second))) {
    const auto is_near = [&](const Touch* a) {
      if (a->writes || !a->range.overlaps(b->range)) return false;
      if (first.is_map() && second.is_map()) {
        return a->by_element && b->by_element ? a->by_element->stride == b->by_element->stride
                                              : a->range.size() <= 2 * b->range.size();
      }
      return !first.is_map() && !second.is_map() && meet_in_one_unit(a->by_block, b->by_block);
    };
    if (!b->writes && any_of(earlier, is_near)) shared.push_back(b);
  }
  const double spared = traffic(shared);
  return spared > machine.launch_cost &&
         8 * spared >= std::min(machine.work(first).bytes, machine.work(second).bytes);
}

}  // namespace

void merge_groups(std::vector<Group>& groups, Ways ways, bool share_inputs,
                  const Machine& machine) {
  const std::vector<Ids> dependencies = find_dependencies(groups);
  Schedule schedule(dependencies);
  const auto try_merge = [&](std::uint32_t a, std::uint32_t b, bool is_dependent) {
    std::uint32_t first = schedule.leader(a);
    std::uint32_t second = schedule.leader(b);
    if (first == second) return;
    if (schedule.position(first) > schedule.position(second)) std::swap(first, second);
    if (!is_dependent && !gain_by_sharing(groups[first], groups[second], machine)) return;
    auto result = combine(groups[first], groups[second], ways, machine);
    if (!std::holds_alternative<Group>(result)) return;
    const std::optional<std::uint32_t> position = schedule.bring_together(first, second);
    if (!position) return;
    groups[first] = groups[second] = {};
    groups[schedule.merge(first, second, *position)] = std::get<Group>(std::move(result));
  };

  std::map<std::pair<std::uint32_t, bool>, std::uint32_t> last_reader;  // by allocation and kind
  for (std::uint32_t id = 0; id < groups.size(); ++id) {
    Ids siblings;
    for (const ByteRange& range :
         share_inputs ? ArrayRef(groups[id].inputs) : ArrayRef<ByteRange>()) {
      const auto [entry, is_first] =
          last_reader.try_emplace({range.allocation, groups[id].is_map()}, id);
      if (!is_first) siblings.push_back(std::exchange(entry->second, id));
    }
    for (const std::uint32_t earlier :
         reverse(ArrayRef(dependencies[id]).take_back(max_partners))) {
      try_merge(earlier, id, /*is_dependent=*/true);
    }
    for (const std::uint32_t sibling : siblings) try_merge(sibling, id, /*is_dependent=*/false);
  }

  std::vector<Group> ordered(groups.size());
  for (const auto [id, group] : enumerate(groups)) {
    if (!group.stages.empty()) ordered[schedule.position(id)] = std::move(group);
  }
  std::erase_if(ordered, [](const Group& group) { return group.stages.empty(); });
  groups = std::move(ordered);
  for (Group& group : groups) trace_values(group);
}

}  // namespace lanewise::fusion
