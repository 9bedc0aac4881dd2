// The forms of cvt for numbers of a byte or less: cvt.pack, and pairs of 8-bit floats.

#include "cpu/ptx/operation.h"

namespace lanewise::cpu::ptx {
namespace {

using namespace llvm;

// The bits of the third source, then the first source and the second, each saturated.
void lower_pack(Operation& op) {
  IRBuilderBase& builder = op.builder;
  const StringRef type = op.take_required({"u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2"});
  const int bits = std::stoi(type.drop_front().str());
  op.require(op.take("sat") && op.take("s32") && (bits == 16 || op.take("b32")));
  const int mask = (1 << bits) - 1;
  const int least = type.front() == 's' ? -(1 << (bits - 1)) : 0;
  Value* packed = bits == 16 ? builder.getInt32(0) : op.word(3);
  for (const unsigned index : {1, 2}) {
    Value* x = op.word(index);
    x = builder.CreateBinaryIntrinsic(Intrinsic::smax, x, builder.getInt32(least));
    x = builder.CreateBinaryIntrinsic(Intrinsic::smin, x, builder.getInt32(least + mask));
    packed = builder.CreateOr(builder.CreateShl(packed, bits), builder.CreateAnd(x, mask));
  }
  op.set_result(packed);
}

// E4M3 or E5M2, by the same steps as in the header float8_formats.h.
class Float8 {
 public:
  Float8(IRBuilderBase& builder, int fraction)
      : builder_(builder), fraction_(fraction), bias_((1 << (6 - fraction)) - 1) {}

  // To nearest, and saturating.
  Value* encode(Value* x) const {
    const int lost = 23 - fraction_;
    Value* size = builder_.CreateUnaryIntrinsic(Intrinsic::fabs, x);
    Value* tiny =
        builder_.CreateAnd(bits_of(builder_.CreateFAdd(size, power(1 - bias_ + lost))), 0xff);
    Value* odd = builder_.CreateAnd(builder_.CreateLShr(bits_of(size), lost), 1);
    Value* offset = builder_.getInt32((1 << (lost - 1)) - 1 - ((127 - bias_) << 23));
    Value* normal = builder_.CreateLShr(
        builder_.CreateAdd(builder_.CreateAdd(bits_of(size), offset), odd), lost);
    Value* code = builder_.CreateBinaryIntrinsic(
        Intrinsic::umin,
        builder_.CreateSelect(builder_.CreateFCmpOLT(size, power(1 - bias_)), tiny, normal),
        builder_.getInt32(fraction_ == 3 ? 0x7e : 0x7b));
    Value* sign = builder_.CreateAnd(builder_.CreateLShr(bits_of(x), 24), 0x80);
    return builder_.CreateSelect(builder_.CreateFCmpUNO(x, x), builder_.getInt32(0x7f),
                                 builder_.CreateOr(code, sign));
  }

  // Gives the bits of a half.
  Value* decode(Value* code, const FloatModifiers& modifiers) const {
    Value* size = builder_.CreateAnd(code, 0x7f);
    Value* moved = builder_.CreateOr(builder_.CreateShl(builder_.CreateAnd(code, 0x80), 8),
                                     builder_.CreateShl(size, 10 - fraction_));
    Value* x = modifiers.apply(builder_, builder_.CreateFMul(from_half(moved), power(15 - bias_)));
    Value* half = builder_.CreateBitCast(builder_.CreateFPTrunc(x, builder_.getHalfTy()),
                                         builder_.getInt16Ty());
    return builder_.CreateSelect(
        builder_.CreateICmpUGT(size, builder_.getInt32(fraction_ == 3 ? 0x7e : 0x7c)),
        builder_.getInt32(0x7fff), builder_.CreateZExt(half, builder_.getInt32Ty()));
  }

  // Of the low 16 bits.
  Value* from_half(Value* word) const {
    Value* bits = builder_.CreateTrunc(word, builder_.getInt16Ty());
    return builder_.CreateFPExt(builder_.CreateBitCast(bits, builder_.getHalfTy()),
                                builder_.getFloatTy());
  }

 private:
  Value* bits_of(Value* x) const { return builder_.CreateBitCast(x, builder_.getInt32Ty()); }
  Value* power(int exponent) const {
    return ConstantFP::get(builder_.getFloatTy(), std::ldexp(1.0, exponent));
  }

  IRBuilderBase& builder_;
  int fraction_;
  int bias_;
};

// Only the conversions to 8 bits have .satfinite, and they must.
void lower_float8(Operation& op, int fraction) {
  IRBuilderBase& builder = op.builder;
  const Float8 format(builder, fraction);
  const bool has_halves = op.take_required({"f16x2", "f32"}) == "f16x2";
  const bool encodes = op.take("satfinite");
  const FloatModifiers modifiers(op);
  op.require(op.take("rn") && (encodes || has_halves) && !modifiers.flushes &&
             !modifiers.saturates);
  Value* pair = builder.getInt32(0);
  for (const unsigned half : {0, 1}) {
    Value* part = nullptr;
    if (encodes) {
      Value* x = has_halves ? format.from_half(builder.CreateLShr(op.word(1), 16 * half))
                            : op.read(2 - half, builder.getFloatTy());
      part = format.encode(modifiers.apply(builder, x));
    } else {
      part = format.decode(builder.CreateLShr(op.word(1), 8 * half), modifiers);
    }
    pair = builder.CreateOr(builder.CreateShl(part, (encodes ? 8 : 16) * half), pair);
  }
  op.set_result(pair);
}

}  // namespace

bool lower_packed_conversion(Operation& op) {
  const StringRef form = op.take_one_of({"pack", "e4m3x2", "e5m2x2"});
  if (form.empty()) return false;
  form == "pack" ? lower_pack(op) : lower_float8(op, form == "e4m3x2" ? 3 : 2);
  return true;
}

}  // namespace lanewise::cpu::ptx
