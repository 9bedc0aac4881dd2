#include "cpu/lower/lower_arithmetic.h"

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

Value* lower(IRBuilder<>& builder, Instruction& instruction) {
  switch (const Intrinsic::ID id = ir::intrinsic_of(instruction)) {
    case Intrinsic::fptosi_sat:
    case Intrinsic::fptoui_sat:
      return saturate(builder, instruction.getOperand(0), instruction.getType(),
                      id == Intrinsic::fptosi_sat);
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

void lower_arithmetic(Module& module) { ir::rewrite_instructions(module, lower); }

}  // namespace lanewise::cpu
