#include "passes/pad_block.h"

#include "passes/hidden_parameters.h"

namespace lanewise::passes {

using namespace llvm;

Function& pad_block(Function& original) {
  IRBuilder<> builder(original.getContext());
  Function& kernel = append_parameters(original, builder.getInt64Ty());
  const auto width = [&] {
    Function& function = *builder.GetInsertBlock()->getParent();
    return builder.CreateTrunc(trailing_parameter(function, 1, 0), builder.getInt32Ty());
  };
  Function* reader =
      Intrinsic::getOrInsertDeclaration(kernel.getParent(), Intrinsic::nvvm_read_ptx_sreg_ntid_x);
  for (User* user : make_early_inc_range(reader->users())) {
    auto* call = cast<CallInst>(user);
    builder.SetInsertPoint(call);
    call->replaceAllUsesWith(width());
    call->eraseFromParent();
  }

  BasicBlock* body = &kernel.front();
  BasicBlock* entry = BasicBlock::Create(kernel.getContext(), "", &kernel, body);
  BasicBlock* leave = BasicBlock::Create(kernel.getContext(), "", &kernel);
  for (Instruction& instruction : make_early_inc_range(*body)) {
    const auto* local = dyn_cast<AllocaInst>(&instruction);
    if (local && isa<Constant>(local->getArraySize())) instruction.moveBefore(*entry, entry->end());
  }
  builder.SetInsertPoint(entry);
  builder.SetCurrentDebugLocation({});
  Value* thread = builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
  builder.CreateCondBr(builder.CreateICmpULT(thread, width()), body, leave);
  builder.SetInsertPoint(leave);
  builder.CreateRetVoid();
  return kernel;
}

}  // namespace lanewise::passes
