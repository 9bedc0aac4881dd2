#pragma once

#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>

namespace lanewise::passes {

void set_checked(llvm::Module& module, bool is_checked);
bool is_checked(const llvm::Module& module);

// The pass "keep-bad-accesses", which changes only a checked module. Promoting locals to registers
// would drop an access at a constant offset outside one, so this moves it to a copy in memory.
struct KeepBadAccesses : llvm::PassInfoMixin<KeepBadAccesses> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager&);
};

}  // namespace lanewise::passes
