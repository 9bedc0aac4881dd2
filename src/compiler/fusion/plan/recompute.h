#pragma once

#include "fusion/model/cost.h"

namespace lanewise::fusion {

// Removes each pure map whose results can be computed wherever they are loaded, if that is cheaper.
// Its inputs must stay unchanged until then, and nobody else may need its results.
void recompute_producers(std::vector<Group>& groups,
                         llvm::ArrayRef<protocol::Allocation> allocations, const Machine& machine);

}  // namespace lanewise::fusion
