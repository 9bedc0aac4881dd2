// The whole of fusion, from nodes to steps. docs/reference/fusion.md describes the forms and their
// proofs.

#include "fusion/plan_fusion.h"

#include "fusion/emit/find_sweep.h"
#include "fusion/emit/share_kernels.h"
#include "fusion/plan/drop_dead_stores.h"
#include "fusion/plan/merge_groups.h"
#include "fusion/plan/recompute.h"
#include "fusion/plan/refusals.h"
#include "fusion/plan/timeline.h"
#include "fusion/plan/trace_values.h"
#include "ir/stages.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;

// A single launch keeps the shape that its author chose, unless its loop only steps over the grid.
void restore_lone_launches(std::vector<Group>& groups, const Machine& machine) {
  for (Group& group : groups) {
    if (!group.is_alone() || !group.is_map()) continue;
    Node& node = *group.chain().nodes.front();
    if (!machine.is_long(group) || !node.space->loops.empty()) continue;
    std::optional<Obstacle> reason = std::move(group.why_not_recomputed);
    trace_values(group = Group::as_launched(node));
    group.why_not_recomputed = std::move(reason);
  }
}

// A long step leaves the end of its arrays in a GPU's cache, so the next one starts there. Only a
// map may turn round, and whatever ran before the graph probably went forwards.
void alternate_directions(std::vector<Group>& groups, const Machine& machine) {
  if (machine.is_cpu) return;
  bool was_backwards = false;
  for (Group& group : groups) {
    if (machine.is_long(group))
      was_backwards = group.runs_backwards = group.is_map() && !was_backwards;
  }
}

// A line for each group, with the numbers of its nodes.
std::string show(ArrayRef<Group> groups) {
  std::string text;
  for (const Group& group : groups) {
    for (const Node* node : with_producers(nodes_of(group)))
      text += fmt::format("{} ", node->index);
    text += group.is_map() ? "as a map\n" : "as blocks\n";
  }
  return text;
}

// Earlier forms save more, and a group that has taken a later form can no longer take them.
void fuse(std::vector<Group>& groups, ArrayRef<protocol::Allocation> allocations,
          const Machine& machine, const std::string& dump_folder) {
  const auto merge = [&](Ways ways, bool share_inputs) {
    return [&, ways, share_inputs] { merge_groups(groups, ways, share_inputs, machine); };
  };
  const ir::Stage stage{
      "fuse",
      {{"merge-maps", merge(Ways::maps, /*share_inputs=*/false)},
       {"recompute-producers", [&] { recompute_producers(groups, allocations, machine); }},
       {"merge-maps-by-inputs", merge(Ways::maps, /*share_inputs=*/true)},
       {"merge-epilogues", merge(Ways::epilogues, /*share_inputs=*/false)},
       {"merge-all", merge(Ways::all, /*share_inputs=*/true)},
       {"restore-lone-launches", [&] { restore_lone_launches(groups, machine); }},
       {"drop-dead-stores", [&] { drop_dead_stores(groups, allocations, machine); }},
       {"alternate-directions", [&] { alternate_directions(groups, machine); }}}};
  ir::StageRunner(dump_folder, "graph").run({stage}, [&] { return show(groups); });
}

protocol::FusionStep describe(const Launch& launch, ArrayRef<Group> groups) {
  protocol::FusionStep step;
  protocol::Footprint& footprint = step.footprint;
  std::set<FusionForm> forms;
  std::set<std::uint32_t> nodes;
  if (launch.groups.size() > 1) forms.insert(FusionForm::side_by_side);
  for (const std::uint32_t position : launch.groups) {
    const Group& group = groups[position];
    for (const Node* node : with_producers(nodes_of(group))) nodes.insert(node->index);
    forms.insert(group.forms.begin(), group.forms.end());
    append_range(footprint.reads, group.footprint.reads);
    append_range(footprint.writes, group.footprint.writes);
    footprint.reads_anywhere |= group.footprint.reads_anywhere;
    footprint.writes_anywhere |= group.footprint.writes_anywhere;
    step.bytes_saved -= traffic(touches_of(nodes_of(group)));
  }
  step.nodes.assign(nodes.begin(), nodes.end());
  step.forms.assign(forms.begin(), forms.end());
  return step;
}

// Adds what each node moved when it ran alone, in equal shares if it is now in several steps.
void count_savings(MutableArrayRef<protocol::FusionStep> steps, ArrayRef<double> bytes_alone) {
  std::vector<unsigned> copies(bytes_alone.size());
  for (const protocol::FusionStep& step : steps) {
    for (const std::uint32_t node : step.nodes) ++copies[node];
  }
  for (protocol::FusionStep& step : steps) {
    for (const std::uint32_t node : step.nodes)
      step.bytes_saved += bytes_alone[node] / copies[node];
    step.bytes_saved = std::max(step.bytes_saved, 0.0);
  }
}

std::vector<protocol::AllocationFate> find_fates(Graph& graph, ArrayRef<Group> groups,
                                                 ArrayRef<protocol::FusionStep> steps) {
  using enum protocol::AllocationFate;
  std::vector<protocol::AllocationFate> fates(graph.allocations().size(), vanished);
  for (const protocol::FusionStep& step : steps) {
    const protocol::LaunchNode& launch =
        step.launch ? *step.launch : graph.nodes()[step.nodes.front()].launch;
    for (const protocol::Address& address : make_second_range(launch.arguments.pointers)) {
      fates[address.allocation] = kept;
    }
  }
  for (const protocol::FusionStep& step : steps) {
    for (const ByteRange& range :
         concat<const ByteRange>(step.footprint.reads, step.footprint.writes)) {
      fates[range.allocation] = temporary;
    }
  }
  const std::vector<bool> is_carried =
      Timeline(groups, graph.allocations()).find_carried_allocations();
  for (const auto [index, allocation] : enumerate(graph.allocations())) {
    if (!allocation.is_scratch || is_carried[index]) fates[index] = kept;
  }
  return fates;
}

}  // namespace

protocol::FusionPlan plan_fusion(const protocol::FusionRequest& request) {
  LLVMContext context;
  context.setDiscardValueNames(true);
  const Machine machine = Machine::of(request);
  Graph graph(context, request.graph, /*find_maps=*/true);
  std::vector<Group> groups;
  std::vector<double> bytes_alone;
  for (Node& node : graph.nodes()) {
    trace_values(groups.emplace_back(Group::of(node)));
    bytes_alone.push_back(traffic(touches_of(&node)));
  }
  const auto dependencies = find_dependencies(groups);
  fuse(groups, graph.allocations(), machine, request.dump_folder);

  GroupEmitter emitter(context, machine);
  const std::vector<Launch> launches = form_launches(groups, emitter, machine);
  protocol::FusionPlan plan{.refusals = explain_refusals(groups, dependencies, machine)};
  for (const Launch& launch : launches)
    plan.steps.emplace_back(describe(launch, groups)).sweep = find_sweep(launch, groups, machine);
  count_savings(plan.steps, bytes_alone);
  share_kernels(launches, graph.allocations(), plan);
  plan.allocations = find_fates(graph, groups, plan.steps);
  return plan;
}

}  // namespace lanewise::fusion
