#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cpu {

// Computes half and bfloat16 operations in wider types, rounding once as the GPU does. Left to
// itself, LLVM rounds some of them twice and converts bfloat16 one element at a time.
//
//   fadd half a, b      becomes      fptrunc (fadd (fpext a), (fpext b))
void lower_narrow_floats(llvm::Module& module);

}  // namespace lanewise::cpu
