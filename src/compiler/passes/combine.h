#pragma once

#include <llvm/IR/Function.h>
#include <llvm/IR/PassManager.h>

namespace lanewise::passes {

// The pass "combine": LLVM's instcombine, except that masked loads stay where they are. LLVM 22
// merges one into the select that is its only user, at the place of the select, even past a store:
//
//   v = masked.load p, m;  store 0, p;  r = select m, v, other    // r would be 0
struct Combine : llvm::PassInfoMixin<Combine> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& analyses);
};

}  // namespace lanewise::passes
