#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::widen {

// Makes integer division safe for any operands, scalar or vector. Run it after LLVM's passes, which
// would drop a guard wherever a branch makes it needless for one thread.
void guard_division(llvm::Function& function);

}  // namespace lanewise::widen
