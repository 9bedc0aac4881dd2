#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cuda {

// Writes as PTX the relaxed atomics that LLVM handles badly: it narrows system scope to the GPU,
// and turns an addition of two 16-bit floats into a compare-and-swap loop.
//
//   atomicAdd_system(p, 1)      becomes      atom.sys.add
void lower_atomics(llvm::Module& module, int compute_capability);

}  // namespace lanewise::cuda
