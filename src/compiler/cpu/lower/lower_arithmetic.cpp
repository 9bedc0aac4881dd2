#include "cpu/lower/lower_arithmetic.h"

#include "analysis/float_bounds.h"
#include "ir/rewrite.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

// LLVM converts a vector with saturation one element at a time.
Value* saturate(IRBuilder<>& builder, Value* value, Type* integer, bool is_signed) {
  const unsigned width = integer->getScalarSizeInBits();
  const double limit = std::ldexp(1.0, static_cast<int>(is_signed ? width - 1 : width));
  Constant* low = ConstantFP::get(value->getType(), is_signed ? -limit : 0.0);
  Value* raised = builder.CreateSelect(builder.CreateFCmpOGT(value, low), value, low);
  Value* result =
      is_signed ? builder.CreateFPToSI(raised, integer) : builder.CreateFPToUI(raised, integer);
  const APInt largest = is_signed ? APInt::getSignedMaxValue(width) : APInt::getMaxValue(width);
  Value* too_large = builder.CreateFCmpOGE(value, ConstantFP::get(value->getType(), limit));
  result = builder.CreateSelect(too_large, ConstantInt::get(integer, largest), result);
  if (!is_signed) return result;
  return builder.CreateSelect(builder.CreateFCmpUNO(value, value), Constant::getNullValue(integer),
                              result);
}

// The GPU ignores a NaN and orders -0 below +0. Against most constants that is one instruction.
Value* lower_extremum(IRBuilder<>& builder, Instruction& call, bool is_maximum) {
  Value* value = call.getOperand(0);
  Value* other = call.getOperand(1);
  const APFloat* bound = nullptr;
  if (PatternMatch::match(other, PatternMatch::m_APFloat(bound)) && !bound->isNaN() &&
      !(bound->isZero() && bound->isNegative() == is_maximum)) {
    const auto beats = is_maximum ? FCmpInst::FCMP_OGT : FCmpInst::FCMP_OLT;
    return builder.CreateSelect(builder.CreateFCmp(beats, value, other), value, other);
  }
  return builder.CreateBinaryIntrinsic(is_maximum ? Intrinsic::maximumnum : Intrinsic::minimumnum,
                                       value, other);
}

Value* lower_cast(IRBuilder<>& builder, Instruction& instruction) {
  const Intrinsic::ID id = ir::intrinsic_of(instruction);
  if (id != Intrinsic::fptosi_sat && id != Intrinsic::fptoui_sat) return nullptr;
  return saturate(builder, instruction.getOperand(0), instruction.getType(),
                  id == Intrinsic::fptosi_sat);
}

// The tests of a cast are idle after a clamp. And x86 converts to signed integers much faster.
Value* use_bounds(IRBuilder<>& builder, Instruction& instruction) {
  if (!isa<FCmpInst, FPToUIInst>(instruction)) return nullptr;
  Value* value = instruction.getOperand(0);
  const auto bounds = analysis::find_bounds(*value);
  if (!bounds) return nullptr;
  const auto* compare = dyn_cast<FCmpInst>(&instruction);
  if (!compare) {
    if (bounds->low < 0 || bounds->high >= INT32_MAX) return nullptr;
    return builder.CreateZExtOrTrunc(builder.CreateFPToSI(value, builder.getInt32Ty()),
                                     instruction.getType());
  }
  const auto other = analysis::find_bounds(*compare->getOperand(1));
  if (!other) return nullptr;
  const bool is_decided =
      bounds->high < other->low || bounds->low > other->high ||
      is_contained({FCmpInst::FCMP_ORD, FCmpInst::FCMP_UNO}, compare->getPredicate());
  if (!is_decided) return nullptr;
  return builder.getInt1(
      FCmpInst::compare(APFloat(bounds->low), APFloat(other->low), compare->getPredicate()));
}

Value* lower_extrema(IRBuilder<>& builder, Instruction& instruction) {
  switch (ir::intrinsic_of(instruction)) {
    case Intrinsic::minnum:
    case Intrinsic::minimumnum:
      return lower_extremum(builder, instruction, false);
    case Intrinsic::maxnum:
    case Intrinsic::maximumnum:
      return lower_extremum(builder, instruction, true);
    default:
      return nullptr;
  }
}

}  // namespace

void lower_arithmetic(Module& module) {
  ir::rewrite_instructions(module, lower_cast);
  ir::rewrite_instructions(module, use_bounds);
  ir::rewrite_instructions(module, lower_extrema);
}

}  // namespace lanewise::cpu
