#include "plan/lone_launch.h"

#include <algorithm>

#include "graph/visit_parts.h"

namespace lanewise::plan {

using runtime::Access;

graph::Recording record_alone(const runtime::BoundLaunch& launch) {
  graph::Recording recording(launch.kernel->device());
  recording.add_launch(Access::wrap<Kernel>(launch.kernel), launch.config, launch.packed.span(),
                       launch.references);
  const auto& pointers = launch.references.pointers;
  graph::visit_parts(launch.kernel->signature(), [&](const graph::Part& part) {
    const auto found =
        std::ranges::find(pointers, part.place, &runtime::References::Pointer::place);
    if (found == pointers.end() || found->buffer.empty()) return;
    recording.add_label({Access::whole(found->buffer), part.name});
  });
  return recording;
}

}  // namespace lanewise::plan
