#pragma once

#include "ir/operations.h"

namespace lanewise::widen {

// Rewrites NVVM's shuffles, votes, matches, and reductions as lane operations, and
// every barrier as the plain one. Threads that meet in an operation must reach it together.
//
//   __shfl_xor_sync(~0u, v, 1)      becomes      permute(v, warp_lane ^ 1)
void lower_warp_ops(llvm::Function& function);

// Replaces each permute by a shuffle with a table. Returns false if one's source lanes depend on
// more than the lane itself.
bool tabulate_shuffles(llvm::Function& function);

// A barrier, or what needs the lanes of a warp to run together.
bool is_collective(const llvm::Instruction& instruction);

}  // namespace lanewise::widen
