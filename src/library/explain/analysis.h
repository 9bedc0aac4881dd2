#pragma once

#include <optional>

#include "core/bound_launch.h"
#include "graph/layout.h"
#include "graph/recording.h"
#include "lanewise/plan.h"

namespace lanewise::explain {

// Nothing for a launch that has no IR. The node may also be a copy or a fill.
std::optional<WorkAnalysis> analyse_node(const graph::Recording& recording,
                                         const graph::Layout& layout, std::uint32_t node);

// The work of a step's nodes as they were written, less the memory traffic that fusion removed.
std::optional<WorkAnalysis> analyse_step(const graph::Recording& recording,
                                         const graph::Layout& layout,
                                         const protocol::FusionStep& step);

// A graph of one launch, whose buffers are labelled with the names of its parameters. Analysing and
// tuning a launch go the same way as for any graph.
graph::Recording record_alone(const core::BoundLaunch& launch);

}  // namespace lanewise::explain
