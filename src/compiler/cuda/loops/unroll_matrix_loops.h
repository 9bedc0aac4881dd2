#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace lanewise::cuda {

// Unrolls short loops of WMMA operations, so that the loads of several iterations overlap. LLVM
// will not, in case a warp's lanes run different numbers of iterations, but CUDA forbids that here.
void unroll_matrix_loops(llvm::Module& module, llvm::TargetMachine& machine);

}  // namespace lanewise::cuda
