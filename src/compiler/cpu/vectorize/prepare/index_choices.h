#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cpu {

// Turns branches that only choose an index into selects, whose outcome a tile can assume:
//
//   if (x < 0) x = -x; else if (x >= n) x = 2 * n - 2 - x;
//
// It leaves alone a branch with more than a few integer operations on a side.
void select_indices(llvm::Function& thread);

}  // namespace lanewise::cpu
