#pragma once

#include <llvm/IR/Function.h>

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
};

// Why the kernel needs the fiber engine, with the source line; nothing if it can be vectorised.
std::optional<std::string> vectorization_obstacle(llvm::Function& kernel);

// Turns a kernel, which runs one thread, into a function of the same signature that runs a block.
//
// Needs: no obstacle; everything inlined and simplified; the block shape constant; no operation
// that traps on some values. The only NVVM intrinsics are special registers, barriers and warp
// operations. Guarantees: it reads no special register but the block index and the grid size, has
// no barrier or warp operation, and keeps its large temporaries in new shared-memory variables.
// Other external functions are called once per thread. The result is already optimised.
void vectorize(llvm::Function& kernel, const protocol::Specialization& specialization,
               const VectorTarget& target);

}  // namespace lanewise::cpu
