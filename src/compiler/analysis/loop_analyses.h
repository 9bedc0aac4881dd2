#pragma once

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>

namespace lanewise::analysis {

// LLVM's scalar evolution, which knows strides and trip counts, with all that it needs.
struct LoopAnalyses {
  llvm::Function& function;
  llvm::DominatorTree dominators{function};
  llvm::LoopInfo loops{dominators};
  llvm::TargetLibraryInfoImpl no_library{function.getParent()->getTargetTriple()};
  llvm::TargetLibraryInfo library{no_library};
  llvm::AssumptionCache assumptions{function};
  llvm::ScalarEvolution evolution{function, library, assumptions, dominators, loops};
};

}  // namespace lanewise::analysis
