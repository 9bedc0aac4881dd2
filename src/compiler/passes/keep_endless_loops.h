#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::passes {

// C++ lets a compiler assume that every loop ends, so LLVM would drop a loop that has no way out,
// and the kernel would seem to succeed. After this such a loop runs for ever.
//
//   while (true) {}      gets an empty asm statement with side effects
void keep_endless_loops(llvm::Module& module);

}  // namespace lanewise::passes
