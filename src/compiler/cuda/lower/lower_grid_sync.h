#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cuda {

// Defines the functions of abi/grid_sync.h that the module uses. Returns whether it uses any.
bool lower_grid_sync(llvm::Module& module);

}  // namespace lanewise::cuda
