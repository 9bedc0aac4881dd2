#pragma once

#include <llvm/IR/Function.h>

#include "lanewise/dim3.h"

namespace lanewise::cpu {

// Writes each barrier that has a count of threads as a counter in shared memory and a loop that
// waits for it, which every level can run. As on a GPU, a warp arrives as a whole and counts as 32
// threads. Needs simplified code, in which the barriers' numbers are constants where they can be.
// Returns whether there were any.
//
//   bar.sync 1, 64;      one lane adds 1 to counter 1; all wait until its generation has passed
bool lower_named_barriers(llvm::Function& kernel, const Dim3& block);

}  // namespace lanewise::cpu
