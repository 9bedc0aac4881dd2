#pragma once

#include "ir/operations.h"

namespace lanewise::widen {

// Rewrites NVVM's shuffles, votes, matches, and reductions as lane operations, and
// every barrier as the plain one. Threads that meet in an operation must reach it together.
//
//   __shfl_xor_sync(~0u, v, 1)      becomes      permute(v, warp_lane ^ 1)
void lower_warp_ops(llvm::Function& function);

// Replaces __syncthreads_count or one of its kin. The function emits, just before it, what adds up
// a number of each thread's.
void lower_voting_barrier(llvm::CallInst& barrier,
                          llvm::function_ref<llvm::Value*(llvm::Value*)> sum_over_block);

// Replaces each permute by a shuffle with a table. Returns false if one's source lanes depend on
// more than the lane itself.
bool tabulate_shuffles(llvm::Function& function);

// A barrier, or what needs the lanes of a warp to run together.
bool is_collective(const llvm::Instruction& instruction);

}  // namespace lanewise::widen
