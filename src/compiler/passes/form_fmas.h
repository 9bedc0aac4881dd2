#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::passes {

// Fuses products into sums, if `enabled`, and then clears every `contract` flag, so that nothing
// later can change a rounding. A sum or difference takes in an operand that is a product, or a
// negated one, computed in the same loop; the left operand if both are. Both operations must have
// the flag, which intrinsics such as __fmul_rn lack.
//
//   a * b + c * d      becomes      fma(a, b, c * d)
void form_fmas(llvm::Module& module, bool enabled);

}  // namespace lanewise::passes
