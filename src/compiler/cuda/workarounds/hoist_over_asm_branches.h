#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cuda {

// An asm statement may branch to a label in a later one, and LLVM does not know. A register that it
// fills between the two would be empty after the label, so plain arithmetic moves before the
// branch.
//
//   asm("@p bra SKIP;");  q = out + t;  asm("st.u32 [%0], 5;" :: "l"(q));  asm("SKIP:");  x = *q;
void hoist_over_asm_branches(llvm::Function& function);

}  // namespace lanewise::cuda
