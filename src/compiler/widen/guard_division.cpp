#include "widen/guard_division.h"

#include "ir/control_edits.h"

namespace lanewise::widen {
namespace {

using namespace llvm;

// The new divisor depends on the old one alone, so it is uniform wherever that was.
Value* guard(Instruction& division) {
  if (!division.isIntDivRem()) return nullptr;
  Value* dividend = division.getOperand(0);
  Value* divisor = division.getOperand(1);
  if (isa<Constant>(divisor) && isSafeToSpeculativelyExecute(&division)) return nullptr;
  const Instruction::BinaryOps operation = cast<BinaryOperator>(division).getOpcode();
  IRBuilder<> builder(&division);
  Constant* one = ConstantInt::get(division.getType(), 1);
  divisor = builder.CreateFreeze(divisor);
  if (operation == Instruction::UDiv || operation == Instruction::URem) {
    Value* safe = builder.CreateBinaryIntrinsic(Intrinsic::umax, divisor, one);
    return builder.CreateBinOp(operation, dividend, safe);
  }
  Value* successor = builder.CreateAdd(divisor, one);
  Value* zero_or_minus_one = builder.CreateICmpULE(successor, one);
  Value* result = builder.CreateBinOp(operation, dividend,
                                      builder.CreateSelect(zero_or_minus_one, one, divisor));
  if (operation == Instruction::SRem) return result;
  return builder.CreateSelect(builder.CreateIsNull(successor), builder.CreateNeg(dividend), result);
}

}  // namespace

void guard_division(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (Value* guarded = guard(instruction)) ir::replace(instruction, guarded);
  }
}

}  // namespace lanewise::widen
