#pragma once

#include <llvm/IR/Module.h>

// On a GPU, an atomic sum of floats in global memory flushes its denormal inputs and result to
// zero, and one in shared memory does not.
//
//   atomicAdd(&global, 1e-40f)      adds 0
namespace lanewise::cpu {

// For one thread's code, before any operands are summed with each other.
void flush_atomic_operands(llvm::Module& module);

// For an engine's code: replaces each such atomic that is left by a loop that flushes the rest.
void expand_float_atomics(llvm::Module& module);

}  // namespace lanewise::cpu
