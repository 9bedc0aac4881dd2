#pragma once

#include <llvm/IR/Function.h>

#include <optional>
#include <string>

#include "cpu/vectorize/emit/vector_job.h"

namespace lanewise::cpu {

// Turns a kernel, which runs one thread, into a function of the same signature that runs a block.
// If the kernel needs the fiber engine, leaves it as it is and says why, with the source line.
//
// Needs: everything inlined and simplified, and the block shape constant. The only NVVM intrinsics
// are special registers, barriers and warp operations. Guarantees: the result reads no special
// register but the block index and the grid size, has no barrier, warp operation or division that
// traps, and keeps its large temporaries in new shared-memory variables. External functions with no
// vector form are called once per thread. The result is already optimised.
std::optional<std::string> vectorize(llvm::Function& kernel, VectorJob& job);

}  // namespace lanewise::cpu
