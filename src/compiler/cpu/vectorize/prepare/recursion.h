#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cpu {

// Copies of the functions that a thread's code still calls, which are the recursive ones and the
// virtual ones that may be. Each is normalised, and takes two more things: the thread's index, if
// any reads it, and last whether the lane is active. An inactive one returns at once.
//
//   int f(int n)      becomes      int f(int n, bool active) { if (!active) return poison; ... }
llvm::SmallVector<llvm::Function*> copy_callees(llvm::Function& thread);

}  // namespace lanewise::cpu
