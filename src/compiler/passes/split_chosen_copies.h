#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::passes {

// `?:` between structs chooses an address and then copies from it, which keeps local ones in
// memory. This copies on each side of the choice instead, so that SROA can give them registers.
//
//   b = empty ? a : b;      if (empty) t = a; else t = b;  b = t;
//
// Returns whether there were any.
bool split_chosen_copies(llvm::Function& function);

}  // namespace lanewise::passes
