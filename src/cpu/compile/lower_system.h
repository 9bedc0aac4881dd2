#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cpu {

// Lowers what the GPU provides beyond arithmetic and cooperation: fences and scopes, clocks, traps
// and address tests. Afterwards an atomic or a fence has the scope of one CPU thread if it was
// confined to a block, and else the system's.
void lower_system(llvm::Function& kernel);

}  // namespace lanewise::cpu
