#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cpu {

// Writes each barrier that has a count of threads as a counter in shared memory and a loop that
// waits for it, which every level can run. As on a GPU, a warp arrives as a whole and counts as 32
// threads. It never pairs with one that has no count.
//
//   bar.sync 1, 64;      one lane adds 1 to counter 1; all wait until its generation has passed
void lower_named_barriers(llvm::Function& kernel);

}  // namespace lanewise::cpu
