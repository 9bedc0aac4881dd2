#include "fusion/plan/combine.h"

#include "fusion/model/attach.h"
#include "protocol/cuda.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;
using Result = std::variant<Group, Obstacle>;

// The most elements that are worth giving to a single block, to save a launch.
constexpr std::int64_t max_single_block_elements = 4096;
// More would save few launches, and take long to compile.
constexpr std::size_t max_stages = 12;

Obstacle blame(const Conflict& conflict, StringRef unit) {
  const auto [first, second] = conflict;
  std::string reason = !second->writes ? "it reads what another {} writes"
                       : first->writes ? "it updates what another {} writes"
                                       : "it overwrites what another {} reads";
  return {fmt::format(fmt::runtime(reason), unit.str()), second->line()};
}

Group joined(Group base, const Group& other, FusionForm form) {
  base.forms.insert(other.forms.begin(), other.forms.end());
  base.forms.insert(form);
  return base;
}

Result in_one_thread(const Group& first, const Group& second) {
  const bool is_one_element = first.chain().elements() == 1 && second.chain().elements() == 1;
  for (const Conflict& conflict : find_conflicts(first.chain().nodes, second.chain().nodes)) {
    if (!is_one_element &&
        !meet_in_one_unit(conflict.first->by_element, conflict.second->by_element)) {
      return blame(conflict, "thread");
    }
  }
  Group group = joined({.stages = {{.chain = {first.chain().nodes}}}, .forms = first.forms}, second,
                       FusionForm::same_thread);
  append_range(group.stages.front().chain.nodes, second.chain().nodes);
  return group;
}

// Whether the threads of a warp all take a branch the same way.
bool is_warp_uniform(const Node& host, const Instruction& terminator) {
  using namespace analysis;
  const auto* branch = dyn_cast<BranchInst>(&terminator);
  if (!branch || host.launch.block.x % 32 != 0) return false;
  const LaunchForms& forms = host.analysis->forms;
  const Condition reach = forms.reach(branch->getParent());
  if (!reach.is_possible) return true;
  const Condition taken = forms.condition(branch->getCondition(), true, reach.facts);
  const Wide split = forms.atoms()[subindex::thread_x_low].range.high + 1;
  return taken.is_exact && split % 32 == 0 && all_of(taken.facts, [&](const Affine& fact) {
           const Wide lane = fact.coefficient(subindex::thread_x_low);
           const auto is_whole_warps = [&](const Affine::Term& term) {
             return term.atom < subindex::end_of_indices &&
                    (lane == 0 || term.atom == subindex::thread_x_low ||
                     term.coefficient % 32 == 0);
           };
           return all_of(fact.terms, is_whole_warps) &&
                  (lane == 0 || (magnitude(lane) == 1 && (fact.constant - (lane > 0)) % 32 == 0));
         });
}

// A thread that has left a kernel counts as present at its barriers, but one that has moved on to
// the next stage does not.
std::optional<Obstacle> check_all_threads_stay(const Stage& stage) {
  if (!stage.host) return std::nullopt;
  for (const analysis::EarlyExit& exit : stage.host->summary().early_exits) {
    if (exit.skips_barrier || !is_warp_uniform(*stage.host, *exit.branch)) {
      return Obstacle{"some threads return before a barrier or a warp operation", exit.line};
    }
  }
  return std::nullopt;
}

std::optional<Obstacle> check_blocks(const Group& group, std::size_t earlier, std::size_t later) {
  if (group.grid == Dim3(1)) return std::nullopt;
  const Stage& first = group.stages[earlier];
  const Stage& second = group.stages[later];
  for (const Conflict& conflict : find_conflicts(nodes_of(first), nodes_of(second))) {
    if (!meet_in_one_unit(by_block(first, *conflict.first), by_block(second, *conflict.second))) {
      return blame(conflict, "block");
    }
  }
  return std::nullopt;
}

Result in_one_block(const Group& first, const Group& second) {
  if (first.grid != second.grid || first.block != second.block) {
    return Obstacle{"their blocks or grids differ, and neither can take the other's shape"};
  }
  if (auto obstacle = check_all_threads_stay(first.stages.back())) return *obstacle;
  if (first.stages.size() + second.stages.size() > max_stages) return Obstacle{too_much_code};
  Group group = joined(first, second, FusionForm::same_block);
  append_range(group.stages, second.stages);
  const auto has_host = [](const Group& part) {
    return any_of(part.stages, std::mem_fn(&Stage::host));
  };
  if (has_host(first) && has_host(second) &&
      static_shared_bytes(group) + dynamic_shared_bytes(group) >
          protocol::gpu_default_shared_bytes) {
    return Obstacle{"together they need too much shared memory"};
  }
  for (std::size_t earlier = 0; earlier < first.stages.size(); ++earlier) {
    for (std::size_t later = first.stages.size(); later < group.stages.size(); ++later) {
      if (auto obstacle = check_blocks(group, earlier, later)) return *obstacle;
    }
  }
  return group;
}

// A map dealt out over another group's blocks, so that each gets the elements whose memory it uses.
Group over_blocks_of(const Group& blocks, Group map) {
  const std::int64_t elements = map.chain().elements();
  const std::int64_t fair_share = ceil_div(elements, blocks.grid.volume());
  std::int64_t window = 0;
  for (const Stage& stage : blocks.stages) {
    for (const Touch* own : touches_of(map.chain().nodes)) {
      for (const Touch* other : touches_of(nodes_of(stage))) {
        if (window != 0 || !own->range.overlaps(other->range)) continue;
        const std::optional<Stripe> theirs = by_block(stage, *other);
        if (!theirs || !own->by_element || own->by_element->stride == 0) continue;
        const analysis::Wide share =
            analysis::Wide{theirs->stride} / own->by_element->stride * own->by_element->divisor;
        if (share >= fair_share && share <= 2 * elements + blocks.block.volume()) window = share;
      }
    }
  }
  map.stages.front().window = std::max(window, fair_share);
  map.grid = blocks.grid;
  map.block = blocks.block;
  return map;
}

// Runs a map inside the stage of `blocks` that is nearest to it among those that it conflicts with.
Result inside(const Group& blocks, const Group& map, bool is_before) {
  const std::size_t count = blocks.stages.size();
  for (std::size_t step = 0; step < count; ++step) {
    const std::size_t index = is_before ? step : count - 1 - step;
    if (find_conflicts(nodes_of(blocks.stages[index]), map.chain().nodes).empty()) continue;
    std::optional<Attachment> attachment = attach(blocks.stages[index], map.chain(), is_before);
    if (!attachment) break;
    Group group =
        joined(blocks, map,
               is_before ? FusionForm::producer_into_consumer : FusionForm::consumer_into_producer);
    group.stages[index].attachments.push_back(std::move(*attachment));
    for (std::size_t other = 0; other < count; ++other) {
      if (other == index) continue;
      if (auto obstacle = check_blocks(group, std::min(index, other), std::max(index, other))) {
        return *obstacle;
      }
    }
    return group;
  }
  return Obstacle{};
}

// A GPU's texture cache sees writes only once their launch has ended.
std::optional<Obstacle> check_textures(ArrayRef<Node*> earlier, ArrayRef<Node*> later) {
  const auto uses_textures = [](const Node* node) {
    return any_of(node->touches, std::mem_fn(&Touch::is_through_texture));
  };
  if (none_of(earlier, uses_textures) && none_of(later, uses_textures)) return std::nullopt;
  for (const auto [first, second] : find_conflicts(earlier, later)) {
    if (!first->is_through_texture && !second->is_through_texture) continue;
    return Obstacle{"one writes memory that they share through a texture or a surface",
                    second->line()};
  }
  return std::nullopt;
}

// A single map can also keep the shape in which it was launched.
std::optional<Group> as_blocks(const Group& group, Ways ways) {
  if (!group.is_map()) return group;
  if (ways != Ways::all || group.chain().nodes.size() > 1) return std::nullopt;
  Group blocks = Group::as_launched(*group.chain().nodes.front());
  blocks.forms = group.forms;
  return blocks;
}

// The attempts, the best first.
std::vector<std::function<Result()>> list_attempts(const Group& first, const Group& second,
                                                   Ways ways, const Machine& machine) {
  std::vector<std::function<Result()>> attempts;
  const bool are_maps = first.is_map() && second.is_map();
  if (are_maps) attempts.emplace_back([&] { return in_one_thread(first, second); });
  if (ways == Ways::maps) return attempts;
  const std::optional<Group> before = as_blocks(first, ways);
  if (before && second.is_map()) {
    attempts.emplace_back([&, before] { return inside(*before, second, /*is_before=*/false); });
  }
  if (ways == Ways::epilogues) return attempts;
  const std::optional<Group> after = as_blocks(second, ways);
  if (after && first.is_map()) {
    attempts.emplace_back([&, after] { return inside(*after, first, /*is_before=*/true); });
    attempts.emplace_back(
        [&, after] { return in_one_block(over_blocks_of(*after, first), *after); });
  }
  if (before && second.is_map()) {
    attempts.emplace_back(
        [&, before] { return in_one_block(*before, over_blocks_of(*before, second)); });
  }
  if (before && after)
    attempts.emplace_back([before, after] { return in_one_block(*before, *after); });
  if (are_maps &&
      std::max(first.chain().elements(), second.chain().elements()) <= max_single_block_elements) {
    attempts.emplace_back([&] {
      const Group one{.grid = 1, .block = machine.line_block};
      return in_one_block(over_blocks_of(one, first), over_blocks_of(one, second));
    });
  }
  return attempts;
}

}  // namespace

Result combine(const Group& first, const Group& second, Ways ways, const Machine& machine) {
  std::vector<Node*> nodes = nodes_of(first);
  const std::vector<Node*> later = nodes_of(second);
  if (!have_same_float_mode(nodes, later))
    return Obstacle{"only one flushes denormal numbers to zero"};
  if (auto obstacle = check_textures(nodes, later)) return *obstacle;
  append_range(nodes, later);
  for (const Node* node : nodes) {
    if (!node->obstacle) continue;
    const std::string name =
        node->code ? node->code->name : fmt::format("node {}", node->index + 1);
    return Obstacle{fmt::format("{} is never fused: {}", name, node->obstacle->reason),
                    node->obstacle->line};
  }
  Obstacle reason;
  for (const auto& attempt : list_attempts(first, second, ways, machine)) {
    Result result = attempt();
    if (const auto* group = std::get_if<Group>(&result)) {
      if (auto obstacle = check_size(nodes)) return *obstacle;
      if (machine.outgrows_code_cache(*group)) return Obstacle{too_much_code};
      if (machine.time(*group) <= machine.time(first) + machine.time(second)) return result;
      reason = {"one kernel is estimated to be slower than two"};
    } else if (reason.reason.empty()) {
      reason = std::get<Obstacle>(result);
    }
  }
  return reason;
}

}  // namespace lanewise::fusion
