#pragma once

// Runs a short loop's counters at compile time.
//
//   for (int gap = 4; gap > 0; gap /= 2)      {gap: 4}, {gap: 2}, {gap: 1}

#include <llvm/Analysis/LoopInfo.h>

#include "analysis/thread_values.h"

namespace lanewise::analysis {

// For each iteration that the loop may make, those counters that are known exactly.
// Empty unless it is sure to end within `most` of them. Needs a closed loop.
std::vector<ThreadValues::Known> list_iterations(const llvm::Loop& loop, const Dim3& block,
                                                 std::size_t most);

}  // namespace lanewise::analysis
