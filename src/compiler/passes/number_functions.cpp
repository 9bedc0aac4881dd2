#include "passes/number_functions.h"

#include <llvm/Support/xxhash.h>

namespace lanewise::passes {
namespace {

using namespace llvm;

ConstantInt* number_of(const Function& function) {
  return ConstantInt::get(llvm::Type::getInt64Ty(function.getContext()),
                          function_number(function.getName()));
}

void dispatch(CallInst& call, ArrayRef<Function*> targets) {
  BasicBlock* before = call.getParent();
  BasicBlock* after = before->splitBasicBlock(&call);
  before->getTerminator()->eraseFromParent();
  IRBuilder<> builder(&call);
  PHINode* result = call.getType()->isVoidTy() ? nullptr : builder.CreatePHI(call.getType(), 0);
  const auto start_block = [&] {
    builder.SetInsertPoint(BasicBlock::Create(call.getContext(), "", after->getParent(), after));
    return builder.GetInsertBlock();
  };

  BasicBlock* invalid = start_block();
  builder.CreateIntrinsic(Intrinsic::trap, {});
  builder.CreateUnreachable();
  builder.SetInsertPoint(before);
  SwitchInst* choice = builder.CreateSwitch(
      builder.CreatePtrToInt(call.getCalledOperand(), builder.getInt64Ty()), invalid);
  for (Function* target : targets) {
    if (target->getFunctionType() != call.getFunctionType() ||
        target->getCallingConv() != call.getCallingConv()) {
      continue;
    }
    choice->addCase(number_of(*target), start_block());
    CallInst* direct = builder.Insert(cast<CallInst>(call.clone()));
    direct->setCalledFunction(target);
    builder.CreateBr(after);
    if (result) result->addIncoming(direct, direct->getParent());
  }
  if (result) {
    const bool has_target = choice->getNumCases() != 0;
    call.replaceAllUsesWith(has_target ? cast<Value>(result) : PoisonValue::get(call.getType()));
    if (!has_target) result->eraseFromParent();
  }
  call.eraseFromParent();
}

}  // namespace

// Never null, and even, because an odd pointer to a member function means a virtual one.
std::uint64_t function_number(StringRef symbol) { return (xxh3_64bits(symbol) << 5) | 16; }

protocol::FunctionPointers number_functions(Module& module) {
  std::vector<Function*> targets;
  std::vector<CallInst*> indirect_calls;
  for (Function& function : module) {
    function.removeDeadConstantUsers();
    if (function.hasAddressTaken()) targets.push_back(&function);
    for (Instruction& instruction : instructions(function)) {
      auto* call = dyn_cast<CallInst>(&instruction);
      if (call && !call->isInlineAsm() && !call->getCalledFunction())
        indirect_calls.push_back(call);
    }
  }
  for (CallInst* call : indirect_calls) dispatch(*call, targets);
  protocol::FunctionPointers pointers{.are_followed = !indirect_calls.empty()};
  for (Function* target : targets) {
    pointers.targets.emplace(target->getName());
    Constant* number = ConstantExpr::getIntToPtr(number_of(*target), target->getType());
    target->replaceUsesWithIf(number, [](Use& use) {
      const auto* call = dyn_cast<CallInst>(use.getUser());
      return !call || !call->isCallee(&use);
    });
  }
  return pointers;
}

}  // namespace lanewise::passes
