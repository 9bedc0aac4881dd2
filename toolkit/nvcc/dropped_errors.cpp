#include "nvcc/dropped_errors.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/Regex.h>

namespace lanewise::nvcc {

void note_dropped_errors(llvm::Module& module) {
  // A function of the program's with such a name does no harm: the runtime knows its own errors.
  const llvm::Regex runtime("^(_ZL?[0-9]+)?cuda[A-Z]");
  llvm::SmallVector<llvm::CallBase*> ignored;
  for (llvm::Function& callee : module) {
    const llvm::StringRef name = callee.getName();
    if (!callee.getReturnType()->isIntegerTy(32) || !runtime.match(name) ||
        name.ends_with("LastError"))
      continue;
    for (llvm::User* user : callee.users()) {
      auto* call = dyn_cast<llvm::CallBase>(user);
      if (call && call->getCalledFunction() == &callee && call->use_empty())
        ignored.push_back(call);
    }
  }
  for (llvm::CallBase* call : ignored) {
    const auto after = call->getInsertionPointAfterDef();
    if (!after || (call->isTerminator() && !(*after)->getParent()->getSinglePredecessor()))
      continue;
    llvm::IRBuilder<> builder((*after)->getParent(), *after);
    builder.SetCurrentDebugLocation(call->getDebugLoc());
    llvm::CallInst* note = builder.CreateCall(
        module.getOrInsertFunction("__lanewise_drop_error", builder.getVoidTy(), call->getType()),
        call);
    note->setDoesNotThrow();
    // Its caller must be on the stack for the report.
    note->setTailCallKind(llvm::CallInst::TCK_NoTail);
  }
}

}  // namespace lanewise::nvcc
