#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::analysis {

// Where each parameter lies in the packed arguments, and then where the last one ends.
llvm::SmallVector<std::uint64_t> packed_places(const llvm::Function& kernel);

}  // namespace lanewise::analysis
