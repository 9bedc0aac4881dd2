#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cuda {

// Turns each 16-byte memcpy between global and shared memory into a load and a store. Clang gives
// `*(int4*)&tile[i] = ...` only the alignment of the array's elements, and LLVM infers a better one
// only for loads and stores.
void type_copies(llvm::Module& module);

}  // namespace lanewise::cuda
