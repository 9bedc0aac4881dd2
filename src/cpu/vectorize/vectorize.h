#pragma once

#include <llvm/IR/Function.h>
#include <llvm/Target/TargetMachine.h>

#include <optional>
#include <string>
#include <vector>

#include "protocol/variant.h"

namespace lanewise::cpu {

// A function that does the work of a scalar one for `lanes` values at once.
struct VectorFunction {
  std::string name;
  unsigned lanes = 0;
};

// What the vectoriser needs to know about the processor.
struct VectorTarget {
  unsigned register_bits = 128;
  unsigned registers = 16;
  bool has_mask_registers = false;
  bool has_fast_gather = false;
  std::function<std::optional<VectorFunction>(llvm::StringRef scalar_name)> vector_function;
  llvm::TargetMachine* machine = nullptr;
};

// Turns a kernel, which runs one thread, into a function of the same signature that runs a block.
// If the kernel needs the fiber engine, leaves it as it is and says why, with the source line.
//
// Needs: everything inlined and simplified, and the block shape constant. The only NVVM intrinsics
// are special registers, barriers and warp operations. Guarantees: the result reads no special
// register but the block index and the grid size, has no barrier, warp operation or division that
// traps, and keeps its large temporaries in new shared-memory variables. External functions with no
// vector form are called once per thread. The result is already optimised.
std::optional<std::string> vectorize(llvm::Function& kernel,
                                     const protocol::Specialization& specialization,
                                     const VectorTarget& target);

}  // namespace lanewise::cpu
