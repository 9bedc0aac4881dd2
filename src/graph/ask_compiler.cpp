#include "graph/ask_compiler.h"

#include "cache/ask.h"

namespace lanewise::graph {

std::vector<protocol::NodeAnalysis> analyse(const Recording& recording, const Layout& layout) {
  return cache::ask(*recording.device().cache(), protocol::AnalysisRequest{layout.description()});
}

protocol::FusionPlan plan_fused(const Recording& recording, const Layout& layout) {
  if (layout.description().kernels.empty()) return plan_unfused(recording, layout);
  const bool for_gpu = recording.device().properties().kind == DeviceKind::cuda;
  return cache::ask(*recording.device().cache(),
                    protocol::FusionRequest{layout.description(), for_gpu});
}

protocol::FusionPlan plan_unfused(const Recording& recording, const Layout& layout) {
  const std::size_t count = recording.nodes().size();
  // A lone node has nothing to be ordered with, so it is not worth a compile.
  const protocol::NodeAnalysis unknown{{.reads_anywhere = true, .writes_anywhere = true}};
  auto analyses = count > 1 ? analyse(recording, layout) : std::vector(count, unknown);
  protocol::FusionPlan plan;
  plan.allocations.resize(layout.description().allocations.size(), protocol::AllocationFate::kept);
  for (std::uint32_t node = 0; node < count; ++node) {
    plan.steps.push_back({.nodes = {node}, .footprint = std::move(analyses[node].footprint)});
  }
  return plan;
}

}  // namespace lanewise::graph
