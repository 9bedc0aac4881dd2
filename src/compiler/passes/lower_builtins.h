#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::passes {

// Gives meaning to what the device headers can only declare: threadIdx and its kin become reads of
// special registers, __lanewise_atomic calls become scoped atomic instructions, and the math
// library's functions become pure, and replace LLVM's own. Needs the module as Clang emits it.
void lower_builtins(llvm::Module& module);

}  // namespace lanewise::passes
