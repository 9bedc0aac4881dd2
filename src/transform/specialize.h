#pragma once

#include <llvm/IR/Function.h>

#include "protocol/variant.h"

namespace lanewise::transform {

// Writes the facts about a launch into a kernel whose calls are inlined: the block shape as
// constants and ranges, and what is known of its pointers as attributes.
void specialize(llvm::Function& kernel, const protocol::Specialization& specialization);

// Whether a pointer, and each pointer made from it, is only ever loaded from.
bool is_only_read(const llvm::Value& pointer);

// Where each parameter lies in the packed arguments, and then where the last one ends.
llvm::SmallVector<std::uint64_t> packed_places(const llvm::Function& kernel);

}  // namespace lanewise::transform
