#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::widen {

// Brings one thread's code into the small language that the vectoriser reads: reducible control
// flow with two-way branches, one return and closed loops; no memcpy or memset; scalar loads and
// stores; no hints. Short vectors are taken apart, but one that cannot be stays.
void normalize(llvm::Function& function);

// Gives each loop one entry.
void make_reducible(llvm::Function& function);

bool uses_vectors(const llvm::Instruction& instruction);

}  // namespace lanewise::widen
