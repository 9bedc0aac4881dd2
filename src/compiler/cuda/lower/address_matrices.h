#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cuda {

// Tells WMMA's loads and stores when their matrix is in shared or global memory, which LLVM infers
// only for plain accesses. The assembler needs that to use its instructions for whole matrices.
void address_matrices(llvm::Module& module);

}  // namespace lanewise::cuda
