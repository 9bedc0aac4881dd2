#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace lanewise::cuda {

// Turns each 16-byte memcpy that may be aligned better than it says into a load and a store. Clang
// gives `*(int4*)&tile[i] = ...` only the alignment of the array's elements, and LLVM infers a
// better one only for loads and stores.
//
// Also makes long copies and fills go word by word, where the back end would move single bytes.
void type_copies(llvm::Module& module, llvm::TargetMachine& machine);

}  // namespace lanewise::cuda
