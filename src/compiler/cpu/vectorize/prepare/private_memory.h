#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cpu {

enum class PrivateMemory { in_block, on_stack };

// Moves a thread's local arrays into memory that has room for `slots` threads. An array that is
// always accessed in one size is interleaved with the other threads', so that a uniform index
// reaches a contiguous row.
//
//   float a[4];  a[j]      becomes      local[j * slots + slot]
void place_private_memory(llvm::Function& function, unsigned slots, PrivateMemory where);

}  // namespace lanewise::cpu
