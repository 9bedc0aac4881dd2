#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::passes {

// Lets a kernel run blocks that are narrower than it was compiled for: a last, 64-bit parameter
// gives blockDim.x, and the threads beyond it leave at once. Returns the kernel's replacement.
//
//   compiled for 256 threads, launched with 200      starts with `if (threadIdx.x >= 200) return`
llvm::Function& pad_block(llvm::Function& kernel);

}  // namespace lanewise::passes
