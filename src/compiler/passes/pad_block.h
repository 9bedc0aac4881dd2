#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::passes {

// Lets a kernel run blocks that are narrower than it was compiled for: a last, 64-bit parameter
// gives blockDim.x, and the threads beyond it leave at once. Returns the kernel's replacement.
llvm::Function& pad_block(llvm::Function& kernel);

}  // namespace lanewise::passes
