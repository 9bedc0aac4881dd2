#pragma once

#include "protocol/fusion.h"

namespace lanewise::fusion {

std::vector<protocol::NodeAnalysis> analyze_graph(const protocol::AnalysisRequest& request);

}  // namespace lanewise::fusion
