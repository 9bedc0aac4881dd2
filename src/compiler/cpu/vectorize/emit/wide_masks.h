#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cpu {

// For processors that keep masks in ordinary vector registers. LLVM packs a vector of booleans into
// bytes wherever it crosses a block or spans several registers, and unpacks it for each use; this
// keeps masks as wide as the values that they choose between. It must run after the last
// instcombine.
void keep_masks_wide(llvm::Function& function, unsigned register_bits);

}  // namespace lanewise::cpu
