#include "tuning/candidates.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

namespace lanewise::tuning {

std::vector<PlanChoices> list_candidates(const ExecutionPlan& planned, const PlanChoices& fixed,
                                         int processors) {
  using Value = PlanChoices::Value;
  std::map<std::string, Value> open;
  for (const auto& [name, value] : planned.choices.entries()) open[name] = value;
  for (const auto& [name, value] : fixed.entries()) open.erase(name);

  std::vector<PlanChoices> candidates;
  const auto add = [&](const char* name, const Value& value) {
    if (open.contains(name)) candidates.emplace_back().set(name, value);
  };
  // The planner's own value is tried too, since an earlier change may have moved it.
  const auto add_numbers = [&](const char* name, const std::set<std::int64_t>& numbers) {
    for (const std::int64_t number : numbers) add(name, number);
  };

  add_numbers("coarsening", {1, 2, 4, 8, 16});
  add_numbers("lanes", {1, 8, 16, 32, 64, 128});
  add_numbers("unroll", {1, 2, 4, 8});
  add_numbers("prefetch_distance", {0, 512, 2048, 8192});
  for (const auto& [name, value] : open) {
    if (const bool* flag = std::get_if<bool>(&value)) add(name.c_str(), !*flag);
  }
  if (planned.choices.code.vector_bits == 512) add("vector_bits", std::int64_t{256});

  if (planned.grid.y > 1) add("block_order", "tiled");
  const std::int64_t blocks = planned.grid.volume();
  if (processors == 1 || blocks == 1) return candidates;
  add_numbers("threads", {1, processors / 2, processors});
  if (fixed.hints.scheduling) return candidates;
  const std::int64_t share =
      std::min<std::int64_t>(ceil_div(blocks, processors), std::numeric_limits<int>::max());
  add_numbers("blocks_per_task", {ceil_div(share, 256), ceil_div(share, 8), share});
  return candidates;
}

}  // namespace lanewise::tuning
