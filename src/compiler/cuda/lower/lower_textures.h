#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cuda {

// Turns fetches and surface accesses into the instructions of the texture hardware.
void lower_textures(llvm::Module& module);

}  // namespace lanewise::cuda
