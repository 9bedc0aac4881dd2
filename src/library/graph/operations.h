#pragma once

// The public view of nodes and steps.

#include <string>
#include <vector>

#include "graph/schedule.h"
#include "lanewise/operation.h"

namespace lanewise::graph {

std::vector<Operation> describe_nodes(const Recording& recording, const Bindings& bindings,
                                      const Layout& layout);
std::vector<Operation> describe_steps(const Recording& recording, const Bindings& bindings,
                                      const Schedule& schedule);

// A region's label, or else its number.
std::string name_of(const Recording& recording, const Layout& layout, std::uint32_t region);

}  // namespace lanewise::graph
