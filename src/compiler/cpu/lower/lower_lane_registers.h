#pragma once

#include <llvm/IR/Module.h>

#include "lanewise/dim3.h"

namespace lanewise::cpu {

// Whether an instruction reads the lane's index, its warp's, or a mask of the lanes around it.
bool reads_lane_register(const llvm::Instruction& instruction);

// Computes those from the thread index.
void lower_lane_registers(llvm::Module& module, const Dim3& block);

}  // namespace lanewise::cpu
