#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::passes {

// For code from Clang with full debug information. The user's functions stay functions, and their
// variables stay in memory. Each also gets threadIdx and its kin, and the shared and global
// variables that it uses, as locals, since those have no fixed address.
void prepare_for_stepping(llvm::Module& module);

// Whether it is the user's, with full debug information.
bool is_described(const llvm::Function& function);
// Just before code is generated, since lowering adds to the prologue.
void finish_prologue(llvm::Function& function);

bool is_stepped(const llvm::Module& module);
bool is_stepped(const llvm::Function& function);

}  // namespace lanewise::passes
