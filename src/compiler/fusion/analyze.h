#pragma once

#include "protocol/fusion.h"
#include "protocol/work.h"

namespace lanewise::fusion {

// Counts what one launch does, for people to read. No proof rests on it.
WorkAnalysis analyze_work(const protocol::WorkRequest& request);

std::vector<protocol::NodeAnalysis> analyze_graph(const protocol::AnalysisRequest& request);

}  // namespace lanewise::fusion
