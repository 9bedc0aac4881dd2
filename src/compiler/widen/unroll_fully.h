#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>

namespace lanewise::widen {

// Is also given the most times that the loop's header runs.
using LoopChoice = llvm::function_ref<bool(const llvm::Loop&, llvm::ScalarEvolution&, unsigned)>;

// In instructions, once unrolled.
struct UnrollBudget {
  unsigned loop = 600;
  unsigned function = 1000;
};

// Unrolls the chosen loops with a known bound, innermost first, while the code stays small. Returns
// whether there were any.
bool unroll_fully(llvm::Function& function, LoopChoice is_wanted, UnrollBudget budget = {});

}  // namespace lanewise::widen
