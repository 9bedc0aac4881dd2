#pragma once

#include <vector>

#include "graph/layout.h"

namespace lanewise::graph {

std::vector<protocol::NodeAnalysis> analyse(const Recording& recording, const Layout& layout);

enum class Planning {
  fused,
  unfused,   // one step for each node, and memory of its own for every buffer
  in_order,  // the same, but each step waits for the one before, which needs no analysis
};

protocol::FusionPlan plan_steps(const Recording& recording, const Layout& layout,
                                Planning planning);

}  // namespace lanewise::graph
