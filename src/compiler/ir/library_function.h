#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::ir {

// Declares one of the math library's functions, which are pure and safe to call with any value.
inline llvm::Function* declare_library_function(llvm::Module& module, llvm::StringRef name,
                                                llvm::FunctionType* type) {
  auto* function = llvm::cast<llvm::Function>(module.getOrInsertFunction(name, type).getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  function->setSpeculatable();
  return function;
}

}  // namespace lanewise::ir
