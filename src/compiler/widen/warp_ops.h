#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::lanes {

// Whether the instruction is an NVVM warp operation that waits for the lanes of a mask.
bool is_warp_collective(const llvm::Instruction& instruction);

// Rewrites NVVM's shuffles, votes, matches, and reductions as lane operations, and
// every barrier as the plain one. Threads that meet in an operation must reach it together.
void lower_warp_ops(llvm::Function& function);

// Replaces each permute by a shuffle with a table. Returns false if one's source lanes depend on
// more than the lane itself.
bool tabulate_shuffles(llvm::Function& function);

bool is_barrier(const llvm::Instruction& instruction);
// A barrier, or what needs the lanes of a warp to run together.
bool is_collective(const llvm::Instruction& instruction);

}  // namespace lanewise::lanes
