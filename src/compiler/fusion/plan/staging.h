#pragma once

#include "fusion/model/cost.h"

namespace lanewise::fusion {

// Moves to shared memory the arrays that each block writes, reads back and leaves to nobody, as far
// as they fit. `ends_here` says whether nothing after the group reads what it leaves in a range.
void stage_in_shared_memory(Group& group, llvm::ArrayRef<protocol::Allocation> allocations,
                            const Machine& machine,
                            llvm::function_ref<bool(const ByteRange&)> ends_here);

}  // namespace lanewise::fusion
