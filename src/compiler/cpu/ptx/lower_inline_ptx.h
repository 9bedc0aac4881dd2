#pragma once

#include "cpu/matrix/multiply.h"
#include "lanewise/dim3.h"

namespace lanewise::cpu {

// Replaces each asm statement with the code that CUDA C++ would give for its instructions. Throws a
// CompileError that names the first instruction which it does not know.
void lower_inline_ptx(llvm::Module& module, const Dim3& block, Multiplier multiplier);

}  // namespace lanewise::cpu
