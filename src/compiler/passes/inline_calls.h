#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::passes {

// Inlines every function that is not recursive, drops what the kernel no longer reaches, and moves
// locals into registers. A __noinline__ function stays a call if `honor_noinline` is set.
void inline_calls(llvm::Function& kernel, bool honor_noinline);

}  // namespace lanewise::passes
