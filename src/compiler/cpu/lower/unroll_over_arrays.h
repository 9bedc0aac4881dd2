#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cpu {

// GPU code counts on the unrolling of short loops over local arrays and tables, which then become
// registers and constants. LLVM's own limit is too low for that. Returns whether there were any.
//
//   for (int q = 0; q < 9; ++q) v[q] = f[x - cx[q]];      nine loads, each at a known distance
bool unroll_over_arrays(llvm::Function& kernel);

}  // namespace lanewise::cpu
