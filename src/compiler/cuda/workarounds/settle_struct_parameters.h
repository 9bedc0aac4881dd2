#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cuda {

// NVPTX 22 moves a struct parameter to parameter space unless it sees a reason not to, and
// overlooks uses such as `freeze`, which then take that address for a generic one. So this, the
// last pass, removes the freezes, and copies a parameter that has other such uses. With short
// pointers it cannot take the address of a called function's struct at all, so callers pass a copy.
void settle_struct_parameters(llvm::Function& kernel);

}  // namespace lanewise::cuda
