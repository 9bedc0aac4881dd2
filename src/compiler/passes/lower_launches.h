#pragma once

#include <llvm/IR/Module.h>

#include <vector>

#include "protocol/parse.h"

namespace lanewise::passes {

// Starts the names of the device runtime's functions, which each back end defines.
inline constexpr llvm::StringRef runtime_prefix = "__lanewise_nested_";

// Whether `lower_launches` or a back end defines the function.
bool is_in_device_runtime(llvm::StringRef name);
bool calls_device_runtime(const llvm::Module& module);

// Finishes Clang's code for launches from kernels, once functions are numbered: a launch's
// arguments are gathered on the stack, and each thread gets its own last error. Gives each kernel
// that calls the device runtime its `family`, and drops the runtime's own kernels from the list.
// Returns whether a launch goes through a pointer.
bool lower_launches(llvm::Module& module, std::vector<protocol::KernelInfo>& kernels);

// A function and all that it calls.
llvm::SetVector<llvm::Function*> functions_reached(llvm::Function& start);

}  // namespace lanewise::passes
