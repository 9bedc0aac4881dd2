#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace lanewise::passes {

// Moves a function's body into a new function with more parameters.
llvm::Function* move_to_longer_signature(llvm::Function& old, llvm::ArrayRef<llvm::Type*> types);

// Gives every defined function trailing parameters of these types, which each call passes on.
// The functions are replaced; returns the one that takes the place of `kernel`.
llvm::Function& append_parameters(llvm::Function& kernel, llvm::ArrayRef<llvm::Type*> types);

// Has each kernel pass a pointer of its own to every other defined function, which is replaced.
// Returns that pointer as each function has it.
using PassedValue = llvm::DenseMap<const llvm::Function*, llvm::Value*>;
PassedValue pass_down(llvm::Module& module,
                      llvm::function_ref<llvm::Value*(llvm::Function& kernel)> make);

// One of a function's last `count` parameters.
llvm::Argument* trailing_parameter(llvm::Function& function, unsigned count, unsigned index);

// Replaces a global by an address that `compute` builds at the start of each function that uses it.
void replace_global(llvm::GlobalVariable& global,
                    llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&)> compute);

}  // namespace lanewise::passes
