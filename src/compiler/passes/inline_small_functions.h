#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::passes {

// Inlines every function that is not recursive, __noinline__ or large, moves local variables into
// registers, and drops what is then unused. The rule looks at sizes alone, never at a target. No
// promise of __restrict__ reaches across a barrier afterwards, except on a kernel's parameters.
void inline_small_functions(llvm::Module& module);

}  // namespace lanewise::passes
