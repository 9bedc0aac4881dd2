#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::passes {

// Under --ftz, `x * 1.0f` flushes a denormal, but LLVM removes it, so a result would depend on
// which constants a plan or fusion reveals. This marks where each chain of float arithmetic ends.
void mark_flushes(llvm::Module& module);

// Removes the marks. On a device that flushes, one whose arithmetic has gone becomes a flush.
void lower_flushes(llvm::Module& module, bool device_flushes);

}  // namespace lanewise::passes
