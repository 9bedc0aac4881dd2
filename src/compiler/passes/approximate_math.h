#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::passes {

// Which single-precision operations may trade accuracy for speed.
struct Approximations {
  bool functions = false;  // sinf becomes __sinf, and so on
  bool division = false;
  bool square_root = false;
};

// Swaps in the approximate operations. They are opaque calls, not fast-math flags, so that later
// passes still cannot change a result. Correctly rounded intrinsics such as __fdiv_rn are kept.
void approximate_math(llvm::Module& module, const Approximations& allowed);

}  // namespace lanewise::passes
