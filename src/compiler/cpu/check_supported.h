#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cpu {

// Throws a CompileError, with the source line, at the first thing that neither engine can run.
void check_supported(const llvm::Module& module);

}  // namespace lanewise::cpu
