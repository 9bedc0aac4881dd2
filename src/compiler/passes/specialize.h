#pragma once

#include <llvm/IR/Function.h>

#include "protocol/variant.h"

namespace lanewise::passes {

// Writes the facts about a launch into a kernel whose calls are inlined: the block shape as
// constants and ranges, and what is known of its pointers as attributes.
//
//   blockDim.x      becomes 256, and threadIdx.x gets the range [0, 256)
void specialize(llvm::Function& kernel, const protocol::Specialization& specialization);

}  // namespace lanewise::passes
