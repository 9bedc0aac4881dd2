#pragma once

#include <vector>

#include "graph/layout.h"

namespace lanewise::graph {

std::vector<protocol::NodeAnalysis> analyse(const Recording& recording, const Layout& layout);
protocol::FusionPlan plan_fused(const Recording& recording, const Layout& layout);
// One step for each node, and memory of its own for every buffer.
protocol::FusionPlan plan_unfused(const Recording& recording, const Layout& layout);

}  // namespace lanewise::graph
