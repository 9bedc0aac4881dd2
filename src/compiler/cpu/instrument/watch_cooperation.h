#pragma once

#include <llvm/IR/Function.h>

#include "cpu/instrument/tables.h"

namespace lanewise::cpu {

// Reports the line of each barrier and warp operation. Correct kernels shuffle from absent lanes
// and drop the result, so such a value is followed, through registers, until it is stored.
void watch_cooperation(llvm::Function& function, Tables& tables);

}  // namespace lanewise::cpu
