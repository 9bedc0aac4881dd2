#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cuda {

// The assembler makes a branch of each exact division or root, for its rare operands, and moves no
// load across that. A thread would then wait for memory once for each. This moves loads in front
// of them, within one basic block and while the values fit a share of the registers.
//
//   a = x[i] / h; b = y[i] / h;      p = x[i]; q = y[i]; a = p / h; b = q / h;
void load_before_divisions(llvm::Function& function);

}  // namespace lanewise::cuda
