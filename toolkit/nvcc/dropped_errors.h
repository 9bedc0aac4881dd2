#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::nvcc {

// Passes each result of the runtime that host code ignores back to it, for `lanewise check`.
void note_dropped_errors(llvm::Module& module);

}  // namespace lanewise::nvcc
