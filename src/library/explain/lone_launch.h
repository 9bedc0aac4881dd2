#pragma once

#include "core/bound_launch.h"
#include "graph/recording.h"

namespace lanewise::plan {

// A graph of one launch, whose buffers are labelled with the names of its parameters. Analysing and
// tuning a launch go the same way as for any graph.
graph::Recording record_alone(const core::BoundLaunch& launch);

}  // namespace lanewise::plan
