#pragma once

#include "cpu/matrix/multiply.h"

namespace lanewise::cpu {

// Replaces the intrinsics that mma.h calls with warp accesses and plain arithmetic.
void lower_wmma(llvm::Module& module, Multiplier& multiplier);

}  // namespace lanewise::cpu
