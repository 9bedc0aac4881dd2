#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cpu {

// Gives the math functions and NVVM's arithmetic intrinsics their bodies, ready to inline. What the
// bodies call stays opaque and pure. Refuses a call to a function that nothing defines.
//
//   call @llvm.nvvm.fmin.f      becomes      call @nvvm_fmin_f, which has a body
void link_library(llvm::Module& module);

}  // namespace lanewise::cpu
