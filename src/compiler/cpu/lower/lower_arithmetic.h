#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cpu {

// Writes saturating casts, minima and maxima in forms that give the GPU's bits and become good
// vector code.
//
//   (int)x      0 for NaN and the nearest limit out of range, where x86 gives INT_MIN
void lower_arithmetic(llvm::Module& module);

}  // namespace lanewise::cpu
