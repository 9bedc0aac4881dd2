#pragma once

#include "job/arguments.h"
#include "lanewise/graph.h"

namespace lanewise::cli {

// Writes out the steps' repeats, and leaves `buffers` as the swaps do. `forced` overrides
// the job's plans.
void add_steps(const Job& job, const PlanChoices& forced, const Program& program,
               DeviceBuffers& buffers, Graph& graph);

// The same work as a list in which each step is one launch, fill, copy or product.
std::vector<JobStep> write_out_repeats(const std::vector<JobStep>& steps);

// Each name that is swapped, with the name that its last buffer had at the start.
std::map<std::string, std::string> trace_swaps(const std::vector<JobStep>& steps);

// The matrix products, with their repeats written out.
std::size_t count_matmuls(const std::vector<JobStep>& steps);

}  // namespace lanewise::cli
