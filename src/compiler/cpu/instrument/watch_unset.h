#pragma once

#include <llvm/IR/Function.h>

#include "cpu/instrument/tables.h"

namespace lanewise::cpu {

// Reports the use of a local variable that was never set. Correct kernels copy and shuffle such
// values, and compute with them in threads that drop the result. So the value is followed until it
// decides a branch or an address, or is stored where others see it.
//
// It runs while math functions are still calls. It loses a value in bitwise operations, which may
// overwrite it, and in an array whose address escapes or whose elements are under four bytes.
void watch_unset(llvm::Function& function, Tables& tables);

}  // namespace lanewise::cpu
