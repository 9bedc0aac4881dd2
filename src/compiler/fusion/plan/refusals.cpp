#include "fusion/plan/refusals.h"

#include "fusion/model/attach.h"
#include "fusion/plan/combine.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;

// A single map may have been given back its own shape since.
Group as_planned(const Group& group) {
  return group.is_alone() ? Group::of(*nodes_of(group).front()) : group;
}

Obstacle why_apart(const Group& first, const Group& second, const Machine& machine) {
  const auto result = combine(as_planned(first), as_planned(second), Ways::all, machine);
  const Obstacle* refused = std::get_if<Obstacle>(&result);
  Obstacle obstacle = refused ? *refused : Obstacle{"other work must run between them"};
  const std::optional<Obstacle>& recomputing = first.why_not_recomputed;
  if (recomputing && !recomputing->reason.empty() && !nodes_of(second).front()->obstacle) {
    obstacle.reason += ", and " + recomputing->reason;
  }
  if (!obstacle.line.empty()) return obstacle;
  for (const auto& [earlier, later] :
       find_conflicts(with_producers(nodes_of(first)), with_producers(nodes_of(second)))) {
    if (obstacle.line.empty())
      obstacle.line = later->line().empty() ? earlier->line() : later->line();
  }
  return obstacle;
}

}  // namespace

std::vector<protocol::FusionRefusal> explain_refusals(
    ArrayRef<Group> groups, const std::vector<std::vector<std::uint32_t>>& dependencies,
    const Machine& machine) {
  std::vector<SmallVector<std::uint32_t, 1>> groups_of(dependencies.size());
  for (const auto [position, group] : enumerate(groups)) {
    for (const Node* node : with_producers(nodes_of(group)))
      groups_of[node->index].push_back(position);
  }
  std::map<std::pair<std::uint32_t, std::uint32_t>, Obstacle> reasons;
  std::vector<protocol::FusionRefusal> refusals;
  for (const auto [later, own, waits] : enumerate(groups_of, dependencies)) {
    for (const std::uint32_t earlier : waits) {
      const auto& theirs = groups_of[earlier];
      if (own.empty() || theirs.empty() || theirs.front() >= own.back() ||
          std::ranges::find_first_of(own, theirs) != own.end()) {
        continue;
      }
      const auto [entry, is_new] = reasons.try_emplace({theirs.front(), own.back()});
      if (is_new) entry->second = why_apart(groups[theirs.front()], groups[own.back()], machine);
      refusals.push_back({earlier, std::uint32_t(later), entry->second.reason, entry->second.line});
    }
  }
  return refusals;
}

}  // namespace lanewise::fusion
