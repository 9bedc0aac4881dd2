#pragma once

#include "fusion/model/cost.h"

namespace lanewise::fusion {

// Marks the stores that nobody reads in the groups that get code of their own, and removes the
// groups that have no other effect. What only its own block reads moves to shared memory.
void drop_dead_stores(std::vector<Group>& groups, llvm::ArrayRef<protocol::Allocation> allocations,
                      const Machine& machine);

}  // namespace lanewise::fusion
