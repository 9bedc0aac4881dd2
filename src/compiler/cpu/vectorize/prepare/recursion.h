#pragma once

#include "analysis/shapes.h"

namespace lanewise::cpu {

// Copies of the functions that a thread's code still calls, which are the recursive ones and the
// virtual ones that may be. Each is normalised, and takes two more things: the thread's index, if
// any reads it, and last whether the lane is active. An inactive one returns at once.
//
//   int f(int n)      becomes      int f(int n, bool active) { if (!active) return poison; ... }
llvm::SmallVector<llvm::Function*> copy_callees(llvm::Function& thread);

// A copy of such a function that is ready to be widened, for a row of `width` lanes.
llvm::Function* place_callee(llvm::Function& callee, unsigned width,
                             const std::vector<bool>& is_uniform);
std::vector<bool> uniform_arguments(const llvm::CallInst& call, const analysis::Shapes& shapes);

}  // namespace lanewise::cpu
