#pragma once

#include "fusion/model/cost.h"

namespace lanewise::fusion {

// Removes each pure map whose results can be computed wherever they are loaded, if that is cheaper.
// Its inputs must stay unchanged until then, and nobody else may need its results.
//
//   t[i] = 2 * x[i];  y[i] = t[i - 1] + t[i + 1];      y[i] = 2 * x[i - 1] + 2 * x[i + 1];
void recompute_producers(std::vector<Group>& groups,
                         llvm::ArrayRef<protocol::Allocation> allocations, const Machine& machine);

}  // namespace lanewise::fusion
