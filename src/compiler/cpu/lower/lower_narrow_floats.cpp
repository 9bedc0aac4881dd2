// A float holds enough bits that rounding its sum, product, quotient or root again does no harm.
// Wider values are first rounded to odd, which keeps what a later rounding needs (Boldo and
// Melquiond, "Emulation of FMA and Correctly Rounded Sums", 2008).

#include "cpu/lower/lower_narrow_floats.h"

#include <llvm/Analysis/VectorUtils.h>

#include "ir/rewrite.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

bool is_narrow(const Value* value) { return value->getType()->getScalarType()->is16bitFPTy(); }

// Each helper takes scalars or vectors.
class Lowering {
 public:
  explicit Lowering(IRBuilder<>& builder) : builder_(builder) {}

  Value* lower(Instruction& instruction) {
    if (auto* cast = dyn_cast<CastInst>(&instruction)) return lower_cast(*cast);
    if (instruction.getNumOperands() == 0 || !is_narrow(instruction.getOperand(0))) return nullptr;
    if (auto* call = dyn_cast<IntrinsicInst>(&instruction)) return lower_intrinsic(*call);
    const auto wide = [&](unsigned i) { return widen(instruction.getOperand(i)); };
    if (auto* compare = dyn_cast<FCmpInst>(&instruction)) {
      return builder_.CreateFCmp(compare->getPredicate(), wide(0), wide(1));
    }
    Type* type = instruction.getType();
    if (auto* binary = dyn_cast<BinaryOperator>(&instruction)) {
      return narrow(builder_.CreateBinOp(binary->getOpcode(), wide(0), wide(1)), type);
    }
    if (isa<UnaryOperator>(instruction)) {
      return builder_.CreateBitCast(builder_.CreateXor(bits(instruction.getOperand(0)), 0x8000),
                                    type);
    }
    return nullptr;
  }

 private:
  static Type* shaped(const Value* like, Type* element) {
    return like->getType()->getWithNewType(element);
  }

  Value* bits(Value* value) {
    const unsigned width = value->getType()->getScalarSizeInBits();
    return builder_.CreateBitCast(value, shaped(value, builder_.getIntNTy(width)));
  }

  Value* to_double(Value* value) {
    return builder_.CreateFPExt(value, shaped(value, builder_.getDoubleTy()));
  }

  Value* widen(Value* value) {
    Type* wide = shaped(value, builder_.getFloatTy());
    if (value->getType()->getScalarType()->isHalfTy()) return builder_.CreateFPExt(value, wide);
    Value* word = builder_.CreateZExt(bits(value), shaped(value, builder_.getInt32Ty()));
    return builder_.CreateBitCast(builder_.CreateShl(word, 16), wide);
  }

  // From float or double, to nearest even.
  Value* narrow(Value* value, Type* type) {
    if (value->getType()->getScalarType()->isDoubleTy()) {
      Value* nearest = builder_.CreateFPTrunc(value, shaped(value, builder_.getFloatTy()));
      value = round_to_odd(nearest, builder_.CreateFSub(value, to_double(nearest)));
    }
    if (type->getScalarType()->isHalfTy()) return builder_.CreateFPTrunc(value, type);
    Value* word = bits(value);
    Constant* below_half = ConstantInt::get(word->getType(), 0x7fff);
    Value* last_bit = builder_.CreateAnd(builder_.CreateLShr(word, 16), 1);
    Value* rounded =
        builder_.CreateLShr(builder_.CreateAdd(word, builder_.CreateAdd(below_half, last_bit)), 16);
    Constant* nan = below_half;
    rounded = builder_.CreateSelect(builder_.CreateFCmpUNO(value, value), nan, rounded);
    return builder_.CreateBitCast(
        builder_.CreateTrunc(rounded, shaped(value, builder_.getInt16Ty())), type);
  }

  // The odd one of the two values around nearest + error, unless the error is zero or NaN.
  Value* round_to_odd(Value* nearest, Value* error) {
    Value* word = bits(nearest);
    Value* overshot =
        builder_.CreateXor(builder_.CreateIsNeg(word), builder_.CreateIsNeg(bits(error)));
    Value* truncated = builder_.CreateSub(word, builder_.CreateZExt(overshot, word->getType()));
    Value* odd = builder_.CreateBitCast(builder_.CreateOr(truncated, 1), nearest->getType());
    Value* inexact = builder_.CreateFCmpONE(error, Constant::getNullValue(error->getType()));
    return builder_.CreateSelect(inexact, odd, nearest);
  }

  // The product is exact in a double, and Knuth's two-sum gives the error of the addition.
  Value* fused_multiply_add(IntrinsicInst& call) {
    const auto wide = [&](unsigned i) { return to_double(widen(call.getArgOperand(i))); };
    Value* product = builder_.CreateFMul(wide(0), wide(1));
    Value* addend = wide(2);
    Value* sum = builder_.CreateFAdd(product, addend);
    Value* added = builder_.CreateFSub(sum, product);
    Value* lost = builder_.CreateFSub(product, builder_.CreateFSub(sum, added));
    Value* error = builder_.CreateFAdd(lost, builder_.CreateFSub(addend, added));
    return narrow(round_to_odd(sum, error), call.getType());
  }

  // An integer as a double, rounded to odd if it has too many bits.
  Value* integer_to_double(CastInst& cast) {
    Value* value = cast.getOperand(0);
    if (value->getType()->getScalarSizeInBits() == 64) {
      const auto constant = [&](std::uint64_t c) { return ConstantInt::get(value->getType(), c); };
      Value* carry = builder_.CreateAdd(builder_.CreateAnd(value, 0x7ff), constant(0x7ff));
      Value* odd = builder_.CreateAnd(builder_.CreateOr(value, carry), ~std::uint64_t{0x7ff});
      Value* fits = builder_.CreateICmpULT(builder_.CreateAdd(value, constant(1ULL << 53)),
                                           constant(1ULL << 54));
      // The largest unsigned values wrap into this range, but are far from any tie.
      value = builder_.CreateSelect(fits, value, odd);
    }
    return builder_.CreateCast(cast.getOpcode(), value, shaped(value, builder_.getDoubleTy()));
  }

  Value* lower_cast(CastInst& cast) {
    Value* source = cast.getOperand(0);
    if (isa<BitCastInst>(cast)) return nullptr;
    if (is_narrow(source))
      return builder_.CreateCast(cast.getOpcode(), widen(source), cast.getType());
    if (!is_narrow(&cast)) return nullptr;
    return narrow(isa<FPTruncInst>(cast) ? source : integer_to_double(cast), cast.getType());
  }

  Value* lower_intrinsic(IntrinsicInst& call) {
    const Intrinsic::ID id = call.getIntrinsicID();
    if (id == Intrinsic::fma || id == Intrinsic::fmuladd) return fused_multiply_add(call);
    if (id == Intrinsic::fabs) {
      return builder_.CreateBitCast(builder_.CreateAnd(bits(call.getArgOperand(0)), 0x7fff),
                                    call.getType());
    }
    if (id == Intrinsic::is_fpclass || !isTriviallyVectorizable(id)) return nullptr;
    const auto arguments = map_to_vector(
        call.args(), [&](Value* value) { return is_narrow(value) ? widen(value) : value; });
    if (!is_narrow(&call)) return builder_.CreateIntrinsic(call.getType(), id, arguments);
    return narrow(builder_.CreateIntrinsic(arguments[0]->getType(), id, arguments), call.getType());
  }

  IRBuilder<>& builder_;
};

}  // namespace

void lower_narrow_floats(Module& module) {
  ir::rewrite_instructions(module, [](IRBuilder<>& builder, Instruction& instruction) {
    return Lowering(builder).lower(instruction);
  });
}

}  // namespace lanewise::cpu
