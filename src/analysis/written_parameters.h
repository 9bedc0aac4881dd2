#pragma once

#include <llvm/IR/Function.h>

#include "lanewise/signature.h"

namespace lanewise::analysis {

// Sets Field::is_written for each pointer parameter, by following the pointer through address
// arithmetic and calls. It stays empty for one that is stored or otherwise lost sight of.
void find_written_parameters(const llvm::Function& kernel, Signature& signature);

}  // namespace lanewise::analysis
