#include "explain/analysis.h"

#include <map>
#include <set>

#include "cache/ask.h"
#include "graph/operations.h"
#include "graph/visit_parts.h"
#include "protocol/work.h"

namespace lanewise::explain {
namespace {

// One launch of a graph with only the regions that it uses, so that its size is not the graph's.
protocol::WorkRequest isolate(const graph::Recording& recording, const graph::Layout& layout,
                              protocol::LaunchNode launch) {
  const protocol::GraphDescription& whole = layout.description();
  const protocol::GraphKernel& kernel = whole.kernels[launch.kernel];
  protocol::WorkRequest request{{.programs = {whole.programs[kernel.program]},
                                 .kernels = {{0, kernel.symbol, kernel.bitcode}}}};
  std::map<std::uint32_t, std::uint32_t> numbers;
  const auto renumber = [&](std::uint32_t& region) {
    const auto [entry, is_new] = numbers.try_emplace(region, numbers.size());
    if (is_new) {
      request.graph.allocations.push_back(whole.allocations[region]);
      request.allocation_names.push_back(graph::name_of(recording, layout, region));
    }
    region = entry->second;
  };
  for (auto& [place, address] : launch.arguments.pointers) renumber(address.allocation);
  for (auto& [place, texture] : launch.arguments.textures) renumber(texture.memory.allocation);
  for (auto& [symbol, region] : request.graph.programs[0].variables) renumber(region);
  launch.kernel = 0;
  request.graph.nodes.emplace_back(std::move(launch));
  return request;
}

void add(WorkAnalysis& sum, const WorkAnalysis& part) {
  sum.operations += part.operations;
  sum.float_operations += part.float_operations;
  sum.is_count_known &= part.is_count_known;
  sum.bytes_read += part.bytes_read;
  sum.bytes_written += part.bytes_written;
  sum.branches += part.branches;
  sum.divergent_branches += part.divergent_branches;
  sum.barriers += part.barriers;
  sum.accesses.insert(sum.accesses.end(), part.accesses.begin(), part.accesses.end());
}

// What a fused step still reads, or writes, of memory.
struct Traffic {
  Traffic(const graph::Recording& recording, const graph::Layout& layout,
          std::span<const protocol::ByteRange> ranges) {
    for (const protocol::ByteRange& range : ranges) {
      bytes += static_cast<double>(range.size());
      names.insert(graph::name_of(recording, layout, range.allocation));
    }
  }

  double bytes = 0;
  std::set<std::string> names;
};

}  // namespace

std::optional<WorkAnalysis> analyse_node(const graph::Recording& recording,
                                         const graph::Layout& layout, std::uint32_t node) {
  const protocol::GraphNode& described = layout.description().nodes[node];
  if (const auto* launch = std::get_if<protocol::LaunchNode>(&described)) {
    return cache::ask(*recording.device().cache(), isolate(recording, layout, *launch));
  }
  if (const auto* copy = std::get_if<protocol::CopyNode>(&described)) {
    const auto bytes = static_cast<double>(copy->bytes);
    return WorkAnalysis{
        .kind = OperationKind::elementwise, .bytes_read = bytes, .bytes_written = bytes};
  }
  if (const auto* fill = std::get_if<protocol::FillNode>(&described)) {
    return WorkAnalysis{.kind = OperationKind::elementwise,
                        .bytes_written = static_cast<double>(fill->bytes)};
  }
  return std::nullopt;
}

std::optional<WorkAnalysis> analyse_step(const graph::Recording& recording,
                                         const graph::Layout& layout,
                                         const protocol::FusionStep& step) {
  if (step.nodes.size() == 1) return analyse_node(recording, layout, step.nodes.front());
  WorkAnalysis sum{.kind = OperationKind::fused};
  for (const std::uint32_t node : step.nodes) add(sum, *analyse_node(recording, layout, node));
  const Traffic read(recording, layout, step.footprint.reads);
  const Traffic written(recording, layout, step.footprint.writes);
  sum.bytes_read = std::min(sum.bytes_read, read.bytes);
  sum.bytes_written = std::min(sum.bytes_written, written.bytes);
  std::erase_if(sum.accesses, [&](const AccessInfo& access) {
    return !(access.writes ? written : read).names.contains(access.pointer);
  });
  return sum;
}

using core::Access;

graph::Recording record_alone(const core::BoundLaunch& launch) {
  graph::Recording recording(launch.kernel->device());
  recording.add_launch(Access::wrap<Kernel>(launch.kernel), launch.config, launch.packed.span(),
                       launch.references);
  std::map<std::size_t, AnyBuffer> buffers;
  for (const graph::Use& use : recording.nodes().front().uses) {
    buffers.emplace(use.place, recording.initial().buffers[use.index]);
  }
  const auto label = [&](const graph::Part& part) {
    const auto found = buffers.find(part.place);
    if (found == buffers.end() || found->second.empty()) return;
    recording.add_label({Access::whole(found->second), part.name});
  };
  graph::visit_parts(launch.kernel->signature(), label, recording.nodes().front().handles());
  return recording;
}

}  // namespace lanewise::explain
