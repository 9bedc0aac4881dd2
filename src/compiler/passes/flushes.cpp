#include "passes/flushes.h"

namespace lanewise::passes {
namespace {

using namespace llvm;

// Whether it flushes its inputs and its result.
bool flushes(const Value* value) {
  if (!value->getType()->isFloatTy()) return false;
  const auto* call = dyn_cast<IntrinsicInst>(value);
  return isa<BinaryOperator>(value) ||
         (call && is_contained({Intrinsic::fma, Intrinsic::minnum, Intrinsic::maxnum,
                                Intrinsic::minimumnum, Intrinsic::maximumnum},
                               call->getIntrinsicID()));
}

}  // namespace

void mark_flushes(Module& module) {
  const auto ends_chain = [](const Use& use) { return !flushes(use.getUser()); };
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      if (!flushes(&instruction) || none_of(instruction.uses(), ends_chain)) continue;
      IRBuilder<> builder(instruction.getNextNode());
      Value* mark = builder.CreateUnaryIntrinsic(Intrinsic::canonicalize, &instruction);
      instruction.replaceUsesWithIf(
          mark, [&](const Use& use) { return use.getUser() != mark && ends_chain(use); });
    }
  }
}

void lower_flushes(Module& module, bool device_flushes) {
  Function* marks = module.getFunction("llvm.canonicalize.f32");
  if (!marks) return;
  for (User* user : make_early_inc_range(marks->users())) {
    auto* mark = cast<CallInst>(user);
    Value* value = mark->getArgOperand(0);
    if (device_flushes && !flushes(value)) {
      value = IRBuilder<>(mark).CreateIntrinsic(Intrinsic::nvvm_mul_rn_ftz_f,
                                                {value, ConstantFP::get(value->getType(), 1)});
    }
    mark->replaceAllUsesWith(value);
    mark->eraseFromParent();
  }
}

}  // namespace lanewise::passes
