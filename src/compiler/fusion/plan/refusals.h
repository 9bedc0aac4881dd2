#pragma once

#include "fusion/model/cost.h"

namespace lanewise::fusion {

// For each dependency between two nodes that ended in different groups, the reason. `dependencies`
// are those of the nodes as they were given.
std::vector<protocol::FusionRefusal> explain_refusals(
    llvm::ArrayRef<Group> groups, const std::vector<std::vector<std::uint32_t>>& dependencies,
    const Machine& machine);

}  // namespace lanewise::fusion
