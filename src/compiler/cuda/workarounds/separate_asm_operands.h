#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cuda {

// Inline PTX may write an output before it has read all inputs, and NVIDIA's compiler gives each
// operand a register of its own. LLVM would let equal values share one.
void separate_asm_operands(llvm::Function& function);

}  // namespace lanewise::cuda
