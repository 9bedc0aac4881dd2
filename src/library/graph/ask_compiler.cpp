#include "graph/ask_compiler.h"

#include "cache/ask.h"
#include "client/client.h"
#include "support/settings.h"

namespace lanewise::graph {

std::vector<protocol::NodeAnalysis> analyse(const Recording& recording, const Layout& layout) {
  return cache::ask(*recording.device().cache(), protocol::AnalysisRequest{layout.description()});
}

protocol::FusionPlan plan_steps(const Recording& recording, const Layout& layout,
                                Planning planning) {
  if (planning == Planning::fused && !layout.description().kernels.empty()) {
    const DeviceProperties& device = recording.device().properties();
    protocol::FusionRequest request{.graph = layout.description(), .dump_folder = dump_folder()};
    if (device.kind == DeviceKind::cuda) request.compute_capability = device.compute_capability;
    if (device.kind == DeviceKind::cpu) request.cpu_threads = device.processors <= 4 ? 2 : 8;
    return request.dump_folder.empty() ? cache::ask(*recording.device().cache(), request)
                                       : protocol::run_compiler(request);
  }
  const std::size_t count = recording.nodes().size();
  const protocol::NodeAnalysis unknown{{.reads_anywhere = true, .writes_anywhere = true}};
  // A lone node has nothing to be ordered with, so it is not worth a compile.
  const bool is_analysed = count > 1 && planning != Planning::in_order;
  auto analyses = is_analysed ? analyse(recording, layout) : std::vector(count, unknown);
  protocol::FusionPlan plan;
  plan.allocations.resize(layout.description().allocations.size(), protocol::AllocationFate::kept);
  for (std::uint32_t node = 0; node < count; ++node) {
    plan.steps.push_back({.nodes = {node}, .footprint = std::move(analyses[node].footprint)});
  }
  return plan;
}

}  // namespace lanewise::graph
