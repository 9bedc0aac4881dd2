#pragma once

#include <llvm/IR/Function.h>

#include "lanewise/signature.h"

namespace lanewise::analysis {

// What code does through a pointer. It is followed through address arithmetic, integers and calls
// whose code is known. Needs locals in registers.
//
//   y[i] = x[i];              // y is written, and x is only loaded
//   p = c ? y : (float*)x;    // a store through p writes both
//   table[0] = x;             // x escapes, so nothing is known of it

// Sets Field::is_written for each pointer parameter. It stays empty for one that escapes.
void find_written_parameters(const llvm::Function& kernel, Signature& signature);

// A stricter answer, for code that will move the memory or its loads: only this function reads it,
// by plain loads and copies, and the pointer never becomes an integer.
bool is_only_loaded(const llvm::Value& pointer);

// Where each parameter lies in the packed arguments, and then where the last one ends.
llvm::SmallVector<std::uint64_t> packed_places(const llvm::Function& kernel);

}  // namespace lanewise::analysis
