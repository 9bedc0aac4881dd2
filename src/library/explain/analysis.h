#pragma once

#include <optional>

#include "graph/layout.h"
#include "lanewise/plan.h"

namespace lanewise::plan {

// Nothing for a launch that has no IR. The node may also be a copy or a fill.
std::optional<WorkAnalysis> analyse_node(const graph::Recording& recording,
                                         const graph::Layout& layout, std::uint32_t node);

// The work of a step's nodes as they were written, less the memory traffic that fusion removed.
std::optional<WorkAnalysis> analyse_step(const graph::Recording& recording,
                                         const graph::Layout& layout,
                                         const protocol::FusionStep& step);

}  // namespace lanewise::plan
