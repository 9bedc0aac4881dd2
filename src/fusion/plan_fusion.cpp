#include "fusion/plan_fusion.h"

#include "fusion/timeline.h"
#include "fusion/trace_values.h"

namespace lanewise::fusion {

protocol::FusionPlan plan_fusion(const protocol::FusionRequest& request) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  Graph graph(context, request.graph, /*find_maps=*/true);
  protocol::FusionPlan plan;
  std::vector<Group> groups;
  for (Node& node : graph.nodes()) {
    trace_values(groups.emplace_back(Group::of(node)));
    plan.steps.push_back({.nodes = {node.index}, .footprint = groups.back().footprint});
  }
  const auto is_carried = Timeline(groups, graph.allocations()).find_carried_allocations();
  for (const auto [index, allocation] : llvm::enumerate(graph.allocations())) {
    using enum protocol::AllocationFate;
    plan.allocations.push_back(allocation.is_scratch && !is_carried[index] ? temporary : kept);
  }
  return plan;
}

}  // namespace lanewise::fusion
