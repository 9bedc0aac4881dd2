#pragma once

#include <llvm/IR/Module.h>

#include "protocol/coverage.h"

namespace lanewise::passes {

// For code from Clang. Has each thread count the blocks and branches that it takes in the user's
// files, with atomics on a new variable.
protocol::Coverage count_coverage(llvm::Module& module);

}  // namespace lanewise::passes
