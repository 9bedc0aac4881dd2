// Logic, shifts and bit fields.

#include "cpu/ptx/operation.h"

namespace lanewise::cpu::ptx {
namespace {

using namespace llvm;

class BitLowering {
 public:
  explicit BitLowering(Operation& operation)
      : op_(operation), builder_(operation.builder), type_(operation.take_type()) {
    op_.require(!type_.is_float());
  }

  Value* lower() {
    const StringRef name = op_.opcode;
    if (name == "and") return builder_.CreateAnd(source(1), source(2));
    if (name == "or") return builder_.CreateOr(source(1), source(2));
    if (name == "xor") return builder_.CreateXor(source(1), source(2));
    if (name == "not") return builder_.CreateNot(source(1));
    if (name == "cnot") return builder_.CreateIsNull(source(1));
    if (name == "popc") return builder_.CreateUnaryIntrinsic(Intrinsic::ctpop, source(1));
    if (name == "clz") return leading_zeros(source(1));
    if (name == "brev") return builder_.CreateUnaryIntrinsic(Intrinsic::bitreverse, source(1));
    if (name == "shl") return shift(Instruction::Shl, source(1), op_.word(2));
    if (name == "shr") return shift_right(source(1), op_.word(2));
    if (name == "bfind") return find_highest_bit();
    if (name == "bfe") return extract_field();
    if (name == "bfi") return insert_field();
    op_.require(type_.bits() == 32);
    if (name == "lop3") return look_up(op_.constant(4), 1);
    if (name == "shf") return funnel_shift();
    if (name == "prmt") return permute_bytes();
    const bool wraps = op_.take_required({"wrap", "clamp"}) == "wrap";
    const auto count = [&](unsigned index) {
      return builder_.CreateAnd(op_.word(index), wraps ? 31 : ~0U);
    };
    if (name == "szext") return extend(source(1), count(2));
    return shift(Instruction::Shl, low_bits(count(2)), count(1));  // bmsk
  }

 private:
  Value* source(unsigned index) { return op_.read(index, type_.type); }
  Value* byte(unsigned index) { return builder_.CreateAnd(op_.word(index), 0xff); }
  Constant* number(std::uint64_t value) const { return ConstantInt::get(type_.type, value); }

  Value* leading_zeros(Value* value) {
    return builder_.CreateBinaryIntrinsic(Intrinsic::ctlz, value, builder_.getFalse());
  }

  // By any count, also the width or more.
  Value* shift(Instruction::BinaryOps code, Value* value, Value* count) {
    Value* most = builder_.getInt32(type_.bits() - 1);
    Value* limited = builder_.CreateBinaryIntrinsic(Intrinsic::umin, count, most);
    Value* shifted =
        builder_.CreateBinOp(code, value, builder_.CreateZExtOrTrunc(limited, type_.type));
    if (code == Instruction::AShr) return shifted;
    return builder_.CreateSelect(builder_.CreateICmpUGT(count, most), number(0), shifted);
  }

  Value* shift_right(Value* value, Value* count) {
    return shift(type_.is_signed ? Instruction::AShr : Instruction::LShr, value, count);
  }

  Value* low_bits(Value* count) {
    return builder_.CreateNot(
        shift(Instruction::Shl, Constant::getAllOnesValue(type_.type), count));
  }

  // Keeps the lowest `count` bits, and fills the rest as the type does.
  Value* extend(Value* value, Value* count) {
    Value* spare =
        builder_.CreateBinaryIntrinsic(Intrinsic::usub_sat, builder_.getInt32(type_.bits()), count);
    return shift_right(shift(Instruction::Shl, value, spare), spare);
  }

  Value* extract_field() { return extend(shift_right(source(1), byte(2)), byte(3)); }

  Value* insert_field() {
    Value* mask = shift(Instruction::Shl, low_bits(byte(4)), byte(3));
    return blend(mask, shift(Instruction::Shl, source(1), byte(3)), source(2));
  }

  Value* blend(Value* mask, Value* if_set, Value* if_clear) {
    return builder_.CreateOr(builder_.CreateAnd(mask, if_set),
                             builder_.CreateAnd(builder_.CreateNot(mask), if_clear));
  }

  Value* find_highest_bit() {
    Value* value = source(1);
    if (type_.is_signed)
      value = builder_.CreateXor(value, builder_.CreateAShr(value, type_.bits() - 1));
    Value* zeros = leading_zeros(value);
    if (!op_.take("shiftamt")) return builder_.CreateSub(number(type_.bits() - 1), zeros);
    return builder_.CreateSelect(builder_.CreateIsNull(value),
                                 Constant::getAllOnesValue(type_.type), zeros);
  }

  // Applies a truth table to the operands from `first` to the third.
  Value* look_up(std::uint64_t table, unsigned first) {
    if (first > 3) return builder_.getInt32((table & 1) != 0 ? ~0U : 0);
    return blend(source(first), look_up(table >> (8U >> first), first + 1),
                 look_up(table, first + 1));
  }

  Value* funnel_shift() {
    const bool goes_left = op_.take_required({"l", "r"}) == "l";
    Value* low = source(1);
    Value* high = source(2);
    Value* count = source(3);
    Value* wrapped = builder_.CreateIntrinsic(
        type_.type, goes_left ? Intrinsic::fshl : Intrinsic::fshr, {high, low, count});
    if (op_.take_required({"wrap", "clamp"}) == "wrap") return wrapped;
    return builder_.CreateSelect(builder_.CreateICmpUGT(count, number(31)), goes_left ? low : high,
                                 wrapped);
  }

  // Each mode has four selectors, 16 bits each, of which the operand's low bits choose one.
  Value* permute_bytes() {
    const auto selectors =
        StringSwitch<std::uint64_t>(op_.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}))
            .Case("f4e", 0x6543'5432'4321'3210)
            .Case("b4e", 0x0123'7012'6701'5670)
            .Case("rc8", 0x3333'2222'1111'0000)
            .Case("ecl", 0x3333'3222'3211'3210)
            .Case("ecr", 0x3210'2210'1110'0000)
            .Case("rc16", 0x3232'1010'3232'1010)
            .Default(0);
    Value* selector = source(3);
    if (selectors != 0) {
      Value* place = builder_.CreateShl(builder_.CreateAnd(selector, 3), 4);
      selector = builder_.CreateLShr(builder_.getInt64(selectors),
                                     builder_.CreateZExt(place, builder_.getInt64Ty()));
      selector = builder_.CreateTrunc(selector, type_.type);
    }
    return call_nvvm(builder_, "prmt", {source(1), source(2), selector});
  }

  Operation& op_;
  IRBuilderBase& builder_;
  DataType type_;
};

}  // namespace

bool lower_bits(Operation& op) {
  if (!is_contained({"and", "or", "xor", "not", "cnot", "popc", "clz", "brev", "shl", "shr",
                     "bfind", "bfe", "bfi", "lop3", "shf", "prmt", "szext", "bmsk"},
                    op.opcode)) {
    return false;
  }
  op.set_result(BitLowering(op).lower());
  return true;
}

}  // namespace lanewise::cpu::ptx
