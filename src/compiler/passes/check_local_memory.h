#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::passes {

// Throws a CompileError if a function's local variables exceed what CUDA gives a thread.
void check_local_memory(const llvm::Module& module);

}  // namespace lanewise::passes
