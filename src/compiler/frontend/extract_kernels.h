#pragma once

#include <llvm/IR/Module.h>

#include "protocol/parse.h"

namespace lanewise::frontend {

// Gives each kernel its own code, which no other part of the program can change. The work is in
// proportion to the size of that code.
void extract_kernels(const llvm::Module& module, protocol::ParsedProgram& program);

}  // namespace lanewise::frontend
