#pragma once

// Both of these need the masks as simple as they will get, and so come after the last instcombine.

#include <llvm/IR/Function.h>

namespace lanewise::cpu {

// AMD's prefetchers do not learn from masked loads, which then run at a third of the speed. This
// fetches the lines of those that no plain load goes with.
void prefetch_masked_loads(llvm::Function& function, unsigned register_bits);

// With no mask registers, AMD's cores take a dozen cycles over a masked store. Where the mask is a
// constant, this makes a few plain stores of it.
//
//   lanes 0 to 6      lanes 0 to 3, and lanes 3 to 6
void split_masked_stores(llvm::Function& function, unsigned register_bits);

}  // namespace lanewise::cpu
