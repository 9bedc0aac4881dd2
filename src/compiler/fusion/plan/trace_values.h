#pragma once

#include "fusion/model/group.h"

namespace lanewise::fusion {

// Follows values through a group: finds its cells, marks the loads that they always serve, and sums
// up what is left for memory to do.
void trace_values(Group& group);

// Whether these bytes of a cell are sure to have been stored by `uses` for every element for which
// `accepts` takes the store.
bool are_stored(llvm::ArrayRef<Cell::Use> uses, std::int64_t origin, std::int64_t size,
                llvm::function_ref<bool(const Cell::Use&)> accepts);

}  // namespace lanewise::fusion
