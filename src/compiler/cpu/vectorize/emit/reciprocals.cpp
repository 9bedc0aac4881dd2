#include "cpu/vectorize/emit/reciprocals.h"

#include "ir/control_edits.h"

namespace lanewise::cpu {

using namespace llvm;

namespace {

Value* magnitude(IRBuilderBase& builder, Value* number, bool is_signed) {
  return is_signed ? builder.CreateBinaryIntrinsic(Intrinsic::abs, number, builder.getFalse())
                   : number;
}

// The outermost loop around the division in which its divisor stays the same.
const Loop* loop_with_one_divisor(const Instruction& division, const LoopInfo& loops) {
  const Loop* found = nullptr;
  for (const Loop* loop = loops.getLoopFor(division.getParent());
       loop && loop->isLoopInvariant(division.getOperand(1)); loop = loop->getParentLoop()) {
    found = loop;
  }
  return found;
}

// With m = (2^64 - 1) / d, m (a + 1) / 2^64 falls short of (a + 1) / d by more than 0 and less than
// 1 / d, so its whole part is that of a / d.
void multiply(Instruction& division, Instruction& before_loop) {
  const unsigned opcode = division.getOpcode();
  const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  IRBuilder<> builder(&before_loop);
  Value* divisor = builder.CreateFreeze(division.getOperand(1));
  Value* size = builder.CreateBinaryIntrinsic(
      Intrinsic::umax, magnitude(builder, divisor, is_signed), builder.getInt32(1));
  Value* reciprocal = builder.CreateUDiv(builder.getInt64(UINT64_MAX),
                                         builder.CreateZExt(size, builder.getInt64Ty()));

  builder.SetInsertPoint(&division);
  Value* dividend = builder.CreateFreeze(division.getOperand(0));
  Value* next = builder.CreateNUWAdd(
      builder.CreateZExt(magnitude(builder, dividend, is_signed), builder.getInt64Ty()),
      builder.getInt64(1));
  Value* product = builder.CreateNUWMul(builder.CreateZExt(reciprocal, builder.getInt128Ty()),
                                        builder.CreateZExt(next, builder.getInt128Ty()));
  Value* result = builder.CreateTrunc(builder.CreateLShr(product, 64), builder.getInt32Ty());
  if (is_signed) {
    Value* sign = builder.CreateAShr(builder.CreateXor(dividend, divisor), 31);
    result = builder.CreateSub(builder.CreateXor(result, sign), sign);
  }
  if (opcode == Instruction::SRem || opcode == Instruction::URem)
    result = builder.CreateSub(dividend, builder.CreateMul(result, divisor));
  ir::replace(division, result);
}

}  // namespace

bool divide_by_reciprocals(Function& function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  bool found = false;
  for (Instruction& division : make_early_inc_range(instructions(function))) {
    if (!division.isIntDivRem() || !division.getType()->isIntegerTy(32) ||
        isa<Constant>(division.getOperand(1))) {
      continue;
    }
    const Loop* loop = loop_with_one_divisor(division, loops);
    if (!loop) continue;
    multiply(division, *dominators[loop->getHeader()]->getIDom()->getBlock()->getTerminator());
    found = true;
  }
  return found;
}

}  // namespace lanewise::cpu
