#pragma once

#include <llvm/IR/Function.h>

// These compute a load's address from an earlier load's that is a constant distance away. LLVM
// misses that where a 32-bit index might wrap in between.
//
//   x[i], x[i + 1]      become      p = &x[i];  p[0], p[1]

namespace lanewise::cuda {

// In a logical thread, so that the chunks which a window's loads have in common are read once.
void share_bases_of_wide_loads(llvm::Function& logical, bool small_buffers);

// In optimised code, so that an unrolled loop steps one pointer and not one for each copy.
void share_bases_in_loops(llvm::Function& kernel, bool small_buffers);

}  // namespace lanewise::cuda
