#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cpu {

// Where a branch shows two values equal, LLVM may use either. After the branch, a counter that all
// threads share then seems to differ between them. This takes such a phi away.
//
//   if (k != t) work();  k = phi(k, t);      k
void merge_equal_values(llvm::Function& function);

}  // namespace lanewise::cpu
