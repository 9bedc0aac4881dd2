#include "explain/lone_launch.h"

#include <map>

#include "graph/visit_parts.h"

namespace lanewise::plan {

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

}  // namespace lanewise::plan
