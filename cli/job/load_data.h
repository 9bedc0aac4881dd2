#pragma once

#include "job/arguments.h"
#include "lanewise/graph.h"

namespace lanewise::cli {

// Gives a job's buffers and symbols their first contents. With `allow_scratch`, the graph is told
// which buffers nothing reads after it.
DeviceBuffers load_data(const Job& job, const Program& program, Graph& graph, bool allow_scratch);

}  // namespace lanewise::cli
