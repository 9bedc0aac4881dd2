#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cpu {

// Writes saturating casts, minima and maxima in forms that give the GPU's bits and become good
// vector code.
void lower_arithmetic(llvm::Module& module);

}  // namespace lanewise::cpu
