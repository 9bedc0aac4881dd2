#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::widen {

// GPU code counts on the unrolling of short loops over local arrays and tables, which then become
// registers and constants. LLVM's own limit is too low for that. Returns whether there were any.
// `most_calls` bounds the calls that one unrolled loop may hold, where they will be inlined.
//
//   for (int q = 0; q < 9; ++q) v[q] = f[x - cx[q]];      nine loads, each at a known distance
bool unroll_over_arrays(llvm::Function& kernel, std::size_t most_calls = SIZE_MAX);

}  // namespace lanewise::widen
