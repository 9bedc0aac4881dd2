#pragma once

#include <llvm/IR/IntrinsicInst.h>

namespace lanewise::widen {

// Brings one thread's code into the small language that the vectoriser reads: reducible control
// flow with two-way branches, one return and closed loops; no memcpy or memset; scalar loads and
// stores; no hints. Short vectors are taken apart, but one that cannot be stays.
//
//   memcpy(to, from, 8);  switch (k) ...      become a load, a store and two-way branches
void normalize(llvm::Function& function);

// Gives each loop one entry.
void make_reducible(llvm::Function& function);

bool uses_vectors(const llvm::Instruction& instruction);

// Replaces a memcpy, memmove or memset by loads and stores, in a loop if there would be more parts.
constexpr unsigned max_unrolled_parts = 16;
void expand_memory_call(llvm::MemIntrinsic& call, llvm::Align widest);

}  // namespace lanewise::widen
