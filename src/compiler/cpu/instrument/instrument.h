#pragma once

#include <llvm/IR/Function.h>

#include "protocol/checks.h"
#include "protocol/variant.h"

namespace lanewise::cpu {

// Adds the calls of abi/check.h to unoptimised code for fibers, whose pauses are in place and
// whose barriers and warp operations are still intrinsics.
protocol::CheckTables instrument(llvm::Function& kernel,
                                 const protocol::VariableParameters& variables);

}  // namespace lanewise::cpu
