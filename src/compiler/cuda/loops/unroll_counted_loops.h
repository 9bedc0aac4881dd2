#pragma once

#include <llvm/IR/Function.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace lanewise::cuda {

// Unrolls, fully, the small loops with a known bound on their iterations: a window's offsets, or a
// block's steps along a row of known length. Coarsening can then check all their bounds at once,
// their loads are in flight together, and a second pass over the row reuses the first one's values.
void unroll_counted_loops(llvm::Function& function);

// Unrolls further the long loops of optimised code that have a known count and only read buffers.
// They need more loads in flight, and the assembler often cannot count them.
void lengthen_counted_loops(llvm::Function& kernel);

// Unrolls short loops of WMMA operations, so that the loads of several iterations overlap. LLVM
// will not, in case a warp's lanes run different numbers of iterations, but CUDA forbids that here.
void unroll_matrix_loops(llvm::Module& module, llvm::TargetMachine& machine);

}  // namespace lanewise::cuda
