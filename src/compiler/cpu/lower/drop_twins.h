#pragma once

#include <llvm/IR/Function.h>

#include "lanewise/dim3.h"

namespace lanewise::cpu {

// Where a kernel never reads threadIdx.y or z, the block's rows are twins that do the same work on
// the same memory. A GPU runs them side by side, so that the work counts once; in turn, each would
// add to the last. So only the first runs. Needs an inlined kernel, and leaves alone any whose
// threads could tell that their twins are missing.
//
//   sums[threadIdx.x] += 1;   // adds 1 in a block of 32 x 8
void drop_twins(llvm::Function& kernel, const Dim3& block);

}  // namespace lanewise::cpu
