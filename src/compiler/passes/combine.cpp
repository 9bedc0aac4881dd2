#include "passes/combine.h"

#include <llvm/Transforms/InstCombine/InstCombine.h>

namespace lanewise::passes {

using namespace llvm;

PreservedAnalyses Combine::run(Function& function, FunctionAnalysisManager& analyses) {
  SmallVector<WeakVH> second_users;
  for (Instruction& instruction : instructions(function)) {
    const auto* load = dyn_cast<IntrinsicInst>(&instruction);
    if (!load || load->getIntrinsicID() != Intrinsic::masked_load) continue;
    IRBuilder<> builder(instruction.getNextNode());
    second_users.push_back(builder.CreateIntrinsic(Intrinsic::fake_use, {&instruction}));
  }
  PreservedAnalyses preserved = InstCombinePass().run(function, analyses);
  if (second_users.empty()) return preserved;
  for (Value* user : second_users) {
    auto* call = cast_or_null<CallInst>(user);
    if (!call) continue;
    Value* load = call->getArgOperand(0);
    call->eraseFromParent();
    RecursivelyDeleteTriviallyDeadInstructions(load);
  }
  return PreservedAnalyses::none();
}

}  // namespace lanewise::passes
