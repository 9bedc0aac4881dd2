#pragma once

#include "fusion/model/cost.h"

namespace lanewise::fusion {

// Moves to shared memory the arrays that each block writes, reads back and leaves to nobody, as far
// as they fit. `ends_here` says whether nothing after the group reads what it leaves in a range.
//
//   t[i] = a[i] + 1;  y[i] = t[i] * 2;      with t scratch, the store to t goes
void stage_in_shared_memory(Group& group, llvm::ArrayRef<protocol::Allocation> allocations,
                            const Machine& machine,
                            llvm::function_ref<bool(const ByteRange&)> ends_here);

// Marks the stores that nobody reads in the groups that get code of their own, and removes the
// groups that have no other effect. What only its own block reads moves to shared memory.
void drop_dead_stores(std::vector<Group>& groups, llvm::ArrayRef<protocol::Allocation> allocations,
                      const Machine& machine);

}  // namespace lanewise::fusion
