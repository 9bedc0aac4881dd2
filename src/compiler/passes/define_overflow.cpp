#include "passes/define_overflow.h"

#include <llvm/Support/KnownBits.h>

namespace lanewise::passes {
namespace {

using namespace llvm;

// By whether the source is a double, the result has 64 bits, and the result is signed.
constexpr Intrinsic::ID conversions[2][2][2] = {
    {{Intrinsic::nvvm_f2ui_rz, Intrinsic::nvvm_f2i_rz},
     {Intrinsic::nvvm_f2ull_rz, Intrinsic::nvvm_f2ll_rz}},
    {{Intrinsic::nvvm_d2ui_rz, Intrinsic::nvvm_d2i_rz},
     {Intrinsic::nvvm_d2ull_rz, Intrinsic::nvvm_d2ll_rz}}};

// As with nvcc, a narrow result saturates at 32 bits and then wraps.
void define_cast(IntrinsicInst& cast) {
  Type* type = cast.getType();
  if (!type->isIntegerTy() || type->getIntegerBitWidth() > 64) return;
  IRBuilder<> builder(&cast);
  Value* value = cast.getArgOperand(0);
  const bool is_double = value->getType()->isDoubleTy();
  if (!is_double) value = builder.CreateFPExt(value, builder.getFloatTy());
  const Intrinsic::ID conversion = conversions[is_double][type->getIntegerBitWidth() > 32]
                                              [cast.getIntrinsicID() == Intrinsic::fptosi_sat];
  cast.replaceAllUsesWith(builder.CreateTrunc(builder.CreateIntrinsic(conversion, {value}), type));
  cast.eraseFromParent();
}

// NVPTX matches the select back to one shift instruction.
void define_shift(Instruction& shift) {
  Type* type = shift.getType();
  Value* count = shift.getOperand(1);
  const unsigned width = type->getScalarSizeInBits();
  if (computeKnownBits(count, shift.getDataLayout()).getMaxValue().ult(width)) return;
  IRBuilder<> builder(&shift);
  if (shift.getOpcode() == Instruction::AShr) {
    shift.setOperand(1, builder.CreateBinaryIntrinsic(Intrinsic::umin, count,
                                                      ConstantInt::get(type, width - 1)));
    return;
  }
  Value* fits = builder.CreateICmpULT(count, ConstantInt::get(type, width));
  Value* shifted = builder.Insert(shift.clone());
  shift.replaceAllUsesWith(builder.CreateSelect(fits, shifted, Constant::getNullValue(type)));
  shift.eraseFromParent();
}

}  // namespace

void define_overflow(Module& module) {
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      auto* call = dyn_cast<IntrinsicInst>(&instruction);
      if (call &&
          is_contained({Intrinsic::fptosi_sat, Intrinsic::fptoui_sat}, call->getIntrinsicID())) {
        define_cast(*call);
      } else if (instruction.isShift()) {
        define_shift(instruction);
      }
    }
  }
}

}  // namespace lanewise::passes
