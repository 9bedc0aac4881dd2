// Integer arithmetic, with and without a carry.

#include "cpu/ptx/operation.h"

namespace lanewise::cpu::ptx {
namespace {

using namespace llvm;

class IntegerLowering {
 public:
  explicit IntegerLowering(Operation& operation)
      : op_(operation), builder_(operation.builder), type_(operation.take_type()) {}

  Value* lower() {
    const StringRef name = op_.opcode;
    if (name.starts_with("add")) return add(source(1), source(2));
    if (name.starts_with("sub")) return subtract();
    if (name.starts_with("mul")) return multiply();
    if (name.starts_with("mad")) {
      Value* product = multiply();
      return add(product, op_.read(3, product->getType()));
    }
    if (name == "div" || name == "rem") return divide();
    if (name == "neg") return builder_.CreateNeg(source(1));
    if (name == "abs")
      return builder_.CreateBinaryIntrinsic(Intrinsic::abs, source(1), builder_.getFalse());
    if (name == "min") return least();
    if (name == "max") return greatest();
    if (name == "sad")
      return builder_.CreateAdd(source(3), builder_.CreateSub(greatest(), least()));
    return dot_product();
  }

 private:
  Value* source(unsigned index) { return op_.read(index, type_.type); }

  Value* least() {
    return builder_.CreateBinaryIntrinsic(type_.is_signed ? Intrinsic::smin : Intrinsic::umin,
                                          source(1), source(2));
  }
  Value* greatest() {
    return builder_.CreateBinaryIntrinsic(type_.is_signed ? Intrinsic::smax : Intrinsic::umax,
                                          source(1), source(2));
  }

  // `first_carry` is for the instructions that do not read the flag.
  Value* add_with_carry(Value* a, Value* b, bool first_carry) {
    Value* carry = is_contained({"addc", "subc", "madc"}, op_.opcode)
                       ? op_.registers.read(Registers::carry)
                       : builder_.getInt1(first_carry);
    Value* partial = builder_.CreateAdd(a, b);
    Value* sum = builder_.CreateAdd(partial, builder_.CreateZExt(carry, a->getType()));
    if (op_.take("cc")) {
      op_.registers.write(Registers::carry,
                          builder_.CreateOr(builder_.CreateICmpULT(partial, a),
                                            builder_.CreateICmpULT(sum, partial)));
    }
    return sum;
  }

  Value* add(Value* a, Value* b) {
    if (op_.take("sat")) return builder_.CreateBinaryIntrinsic(Intrinsic::sadd_sat, a, b);
    return add_with_carry(a, b, false);
  }

  // The GPU adds the complement, so its flag is set when there is no borrow.
  Value* subtract() {
    if (op_.take("sat")) {
      return builder_.CreateBinaryIntrinsic(Intrinsic::ssub_sat, source(1), source(2));
    }
    return add_with_carry(source(1), builder_.CreateNot(source(2)), true);
  }

  Value* multiply() {
    const StringRef part = op_.take_required({"lo", "hi", "wide"});
    const bool has_24_bits = op_.opcode.ends_with("24");
    const auto factor = [&](unsigned index, Type* wide) {
      Value* value = source(index);
      if (has_24_bits) value = builder_.CreateZExtOrTrunc(value, builder_.getIntNTy(24));
      return builder_.CreateIntCast(value, wide, type_.is_signed);
    };
    Type* wide = part == "lo" ? type_.type : builder_.getIntNTy(2 * type_.bits());
    Value* product = builder_.CreateMul(factor(1, wide), factor(2, wide));
    if (part != "hi") return product;
    return builder_.CreateTrunc(builder_.CreateLShr(product, has_24_bits ? 16 : type_.bits()),
                                type_.type);
  }

  Value* divide() {
    using enum Instruction::BinaryOps;
    const auto code =
        op_.opcode == "div" ? (type_.is_signed ? SDiv : UDiv) : (type_.is_signed ? SRem : URem);
    return builder_.CreateBinOp(code, source(1), source(2));
  }

  // dp4a, and dp2a, whose first operand has two halves.
  Value* dot_product() {
    const DataType byte_type = op_.take_type();
    const unsigned terms = op_.opcode == "dp4a" ? 4 : 2;
    const unsigned first_byte = terms == 2 && op_.take_required({"lo", "hi"}) == "hi" ? 2 : 0;
    const auto field = [&](unsigned operand, unsigned index, unsigned bits, bool is_signed) {
      Value* shifted = builder_.CreateLShr(op_.word(operand), index * bits);
      return builder_.CreateIntCast(builder_.CreateTrunc(shifted, builder_.getIntNTy(bits)),
                                    builder_.getInt32Ty(), is_signed);
    };
    Value* sum = op_.word(3);
    for (unsigned term = 0; term < terms; ++term) {
      sum = builder_.CreateAdd(
          sum, builder_.CreateMul(field(1, term, 32 / terms, type_.is_signed),
                                  field(2, first_byte + term, 8, byte_type.is_signed)));
    }
    return sum;
  }

  Operation& op_;
  IRBuilderBase& builder_;
  DataType type_;
};

}  // namespace

bool lower_integer(Operation& op) {
  if (op.has_float_type() ||
      !is_contained({"add", "addc", "sub", "subc", "mul", "mul24", "mad", "madc", "mad24", "div",
                     "rem", "neg", "abs", "min", "max", "sad", "dp4a", "dp2a"},
                    op.opcode)) {
    return false;
  }
  op.set_result(IntegerLowering(op).lower());
  return true;
}

}  // namespace lanewise::cpu::ptx
