#pragma once

#include "cpu/matrix/multiply.h"

namespace lanewise::cpu {

// Replaces the intrinsics that mma.h calls with warp accesses and plain arithmetic, and
// returns whether there were any. Works best once fragments are in registers.
bool lower_wmma(llvm::Module& module, Multiplier multiplier);

}  // namespace lanewise::cpu
