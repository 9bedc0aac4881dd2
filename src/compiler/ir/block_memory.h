#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::ir {

// New uninitialised memory that belongs to the running block, as a generic pointer.
llvm::Constant* allocate_block_memory(llvm::Module& module, std::uint64_t bytes,
                                      const llvm::Twine& name);

// Whether the pointer can only be to the running block's memory, which no other OS thread touches
// and which may be read a little past its ends.
bool is_block_memory(const llvm::Value* pointer);

}  // namespace lanewise::ir
