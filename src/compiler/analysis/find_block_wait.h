#pragma once

#include <llvm/IR/Module.h>

#include <string>

namespace lanewise::analysis {

// The source line at which a block might see another's progress, and so wait for it. Empty if there
// is none, in which case blocks may run in any order.
std::string find_block_wait(const llvm::Module& module);

}  // namespace lanewise::analysis
