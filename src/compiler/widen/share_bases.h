#pragma once

#include <llvm/IR/Function.h>

// These compute an access's address from an earlier one's that is a constant distance away. LLVM
// misses that where a 32-bit index might wrap in between.
//
//   x[i], x[i + 1]      become      p = &x[i];  p[0], p[1]

namespace lanewise::widen {

// In a logical thread, so that the chunks which a window's loads have in common are read once.
void share_bases_of_wide_loads(llvm::Function& logical, bool small_buffers);

// In optimised code, so that an unrolled loop steps one pointer and not one for each copy.
void share_bases_in_loops(llvm::Function& kernel, bool small_buffers);

// In one thread's code for the CPU, which has too few registers for an index for each access.
void share_all_bases(llvm::Function& thread, bool small_buffers);

}  // namespace lanewise::widen
