#pragma once

#include <llvm/IR/Function.h>

#include "cpu/instrument/tables.h"
#include "cpu/lower/retarget.h"
#include "protocol/variant.h"

namespace lanewise::cpu {

// Adds the calls of abi/check.h that must come before any lowering.
void instrument_early(llvm::Module& module, Tables& tables);

// Adds the others to unoptimised code for fibers, whose pauses are in place and
// whose barriers and warp operations are still intrinsics.
protocol::CheckTables instrument(llvm::Function& kernel,
                                 const protocol::VariableParameters& variables,
                                 llvm::ArrayRef<PackedParameter> parameters, Tables& tables);

}  // namespace lanewise::cpu
