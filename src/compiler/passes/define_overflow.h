#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::passes {

// Gives the GPU's results to two things that are poison in LLVM. A float-to-integer cast, which
// Clang must have emitted as a saturating intrinsic, becomes NVVM's conversion, whose result for
// NaN differs by type. A shift by the width or more leaves zero, or copies of the sign bit.
//
//   x << n, with n = 40 and x an int      gives 0
void define_overflow(llvm::Module& module);

}  // namespace lanewise::passes
