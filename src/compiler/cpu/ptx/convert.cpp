// The instruction cvt.

#include "cpu/ptx/operation.h"

namespace lanewise::cpu::ptx {
namespace {

using namespace llvm;

// For .satfinite: a float that is limited to the finite range of a narrower format, or a NaN.
Value* limit_to(IRBuilderBase& builder, Value* x, const fltSemantics& format) {
  const double largest = APFloat::getLargest(format).convertToFloat();
  Constant* high = ConstantFP::get(x->getType(), largest);
  Constant* low = ConstantFP::get(x->getType(), -largest);
  x = builder.CreateSelect(builder.CreateFCmpOGT(x, high), high, x);
  return builder.CreateSelect(builder.CreateFCmpOLT(x, low), low, x);
}

class Conversion {
 public:
  explicit Conversion(Operation& operation)
      : op_(operation),
        builder_(operation.builder),
        to_(operation.take_type()),
        from_(operation.take_type()),
        mode_(operation.take_one_of({"rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"})),
        modifiers_(operation),
        stays_finite_(operation.take("satfinite")) {
    op_.require(!from_.type->isVectorTy());
    op_.require(!stays_finite_ ||
                (from_.type->isFloatTy() && to_.type->getScalarType()->is16bitFPTy()));
    // Only single precision is ever flushed.
    flushes_source_ = modifiers_.flushes && from_.type->isFloatTy();
    modifiers_.flushes &= to_.type->isFloatTy();
  }

  void lower() {
    Value* result = convert(1);
    if (to_.type->isVectorTy()) {  // the first source makes the upper half
      result = builder_.CreateInsertElement(builder_.CreateVectorSplat(2, convert(2)), result, 1);
    }
    op_.set_result(result, to_.is_signed);
  }

 private:
  bool is_directed() const { return is_contained({"rz", "rm", "rp"}, mode_); }

  Value* convert(unsigned index) {
    Value* value = op_.read(index, from_.type);
    if (from_.is_float()) {
      if (flushes_source_) value = flush_denormal(builder_, value);
      if (from_.bits() == 16) value = builder_.CreateFPExt(value, builder_.getFloatTy());
      if (mode_.ends_with("i")) value = round_to_integer(value);
    }
    if (!to_.is_float()) return from_.is_float() ? float_to_integer(value) : resize_integer(value);
    Type* type = to_.type->getScalarType();
    if (stays_finite_) value = limit_to(builder_, value, type->getFltSemantics());
    return modifiers_.apply(
        builder_, from_.is_float() ? resize_float(value, type) : integer_to_float(value, type));
  }

  Value* round_to_integer(Value* value) {
    const auto id = StringSwitch<Intrinsic::ID>(mode_)
                        .Case("rni", Intrinsic::roundeven)
                        .Case("rzi", Intrinsic::trunc)
                        .Case("rmi", Intrinsic::floor)
                        .Default(Intrinsic::ceil);
    return builder_.CreateUnaryIntrinsic(id, value);
  }

  Value* resize_integer(Value* value) {
    if (modifiers_.saturates) {
      const unsigned bits = from_.bits();
      if (from_.is_signed && (!to_.is_signed || to_.bits() < bits)) {
        const APInt least =
            to_.is_signed ? APInt::getSignedMinValue(to_.bits()).sext(bits) : APInt(bits, 0);
        value = builder_.CreateBinaryIntrinsic(Intrinsic::smax, value, builder_.getInt(least));
      }
      if (const unsigned kept = to_.bits() - to_.is_signed; kept < bits - from_.is_signed) {
        value = builder_.CreateBinaryIntrinsic(from_.is_signed ? Intrinsic::smin : Intrinsic::umin,
                                               value,
                                               builder_.getInt(APInt::getLowBitsSet(bits, kept)));
      }
    }
    return builder_.CreateIntCast(value, to_.type, from_.is_signed);
  }

  // Saturates. A NaN gives 0, or only the top bit if either type has 64 bits.
  Value* float_to_integer(Value* value) {
    Value* result = builder_.CreateIntrinsic(
        to_.type, to_.is_signed ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat, {value});
    if (from_.bits() < 64 && to_.bits() < 64) return result;
    return builder_.CreateSelect(builder_.CreateFCmpUNO(value, value),
                                 builder_.getInt(APInt::getSignMask(to_.bits())), result);
  }

  Value* integer_to_float(Value* value, Type* type) {
    if (!is_directed()) {
      return from_.is_signed ? builder_.CreateSIToFP(value, type)
                             : builder_.CreateUIToFP(value, type);
    }
    op_.require(!type->is16bitFPTy());
    return call_directed(
        builder_,
        Twine(from_.is_signed ? "ll2" : "ull2") + (type->isFloatTy() ? "float" : "double"), mode_,
        type, builder_.CreateIntCast(value, builder_.getInt64Ty(), from_.is_signed));
  }

  // A directed result is the nearest value, or its neighbour.
  Value* resize_float(Value* value, Type* type) {
    Value* nearest = builder_.CreateFPCast(value, type);
    const unsigned bits = type->getScalarSizeInBits();
    if (!is_directed() || bits >= value->getType()->getScalarSizeInBits()) return nearest;
    const auto size = [&](Value* x) { return builder_.CreateUnaryIntrinsic(Intrinsic::fabs, x); };
    Value* rounded = builder_.CreateFPExt(nearest, value->getType());
    Constant* zero = ConstantFP::getZero(value->getType());
    Value* goes_outward = mode_ == "rz"   ? builder_.getFalse()
                          : mode_ == "rp" ? builder_.CreateFCmpOGT(value, zero)
                                          : builder_.CreateFCmpOLT(value, zero);
    Type* word = builder_.getIntNTy(bits);
    Value* step = builder_.CreateSelect(
        goes_outward, builder_.CreateZExt(builder_.CreateFCmpOLT(size(rounded), size(value)), word),
        builder_.CreateSExt(builder_.CreateFCmpOGT(size(rounded), size(value)), word));
    return builder_.CreateBitCast(builder_.CreateAdd(builder_.CreateBitCast(nearest, word), step),
                                  type);
  }

  Operation& op_;
  IRBuilderBase& builder_;
  DataType to_;
  DataType from_;
  StringRef mode_;
  FloatModifiers modifiers_;
  bool stays_finite_;
  bool flushes_source_ = false;
};

}  // namespace

void lower_conversion(Operation& op) {
  if (lower_packed_conversion(op)) return;
  if (!op.take("tf32")) return Conversion(op).lower();
  op.require(op.take("rna") && op.take("f32"));
  Value* x = op.read(1, op.builder.getFloatTy());
  if (op.take("satfinite")) x = limit_to(op.builder, x, APFloat::FloatTF32());
  op.set_result(call_nvvm(op.builder, "f2tf32.rna", x));
}

}  // namespace lanewise::cpu::ptx
