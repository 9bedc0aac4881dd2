#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cpu {

// Multiplies by a reciprocal where a loop divides 32-bit scalars by a number that it does not
// change, as in `i % width`. Products overlap where divisions wait for each other, and LLVM may
// hoist them. Needs invariant code hoisted. Returns whether there were any.
bool divide_by_reciprocals(llvm::Function& function);

}  // namespace lanewise::cpu
