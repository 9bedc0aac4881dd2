#include "cuda/workarounds/separate_asm_operands.h"

#include <llvm/IR/InlineAsm.h>

namespace lanewise::cuda {

using namespace llvm;

void separate_asm_operands(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallInst>(&instruction);
    auto* code = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
    if (!code) continue;
    SmallVector<std::string> constraints;
    for (const StringRef constraint : split(code->getConstraintString(), ',')) {
      const bool may_share = constraint.size() == 2 && constraint.front() == '=';
      constraints.push_back(may_share ? "=&" + constraint.drop_front().str() : constraint.str());
    }
    call->setCalledOperand(InlineAsm::get(code->getFunctionType(), code->getAsmString(),
                                          join(constraints, ","), code->hasSideEffects()));
  }
}

}  // namespace lanewise::cuda
