#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cpu {

// Moves a thread's local arrays into block memory, with room for `slots` threads. An array that is
// always accessed in one size is interleaved with the other threads', so that a uniform index
// reaches a contiguous row.
//
//   float a[4];  a[j]      becomes      local[j * slots + slot]
void place_private_memory(llvm::Function& function, unsigned slots);

}  // namespace lanewise::cpu
