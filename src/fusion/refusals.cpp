#include "fusion/refusals.h"

#include "fusion/combine.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;

Obstacle why_apart(const Group& first, const Group& second, const Machine& machine) {
  const auto result = combine(first, second, Ways::all, machine);
  if (std::holds_alternative<Group>(result)) return {"other work must run between them"};
  Obstacle obstacle = std::get<Obstacle>(result);
  const std::optional<Obstacle>& recomputing = first.why_not_recomputed;
  if (!recomputing || recomputing->reason.empty() || nodes_of(second).front()->obstacle)
    return obstacle;
  if (recomputing->reason != obstacle.reason) obstacle.reason += ", and " + recomputing->reason;
  if (obstacle.line.empty()) obstacle.line = recomputing->line;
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
