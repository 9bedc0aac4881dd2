// The video instructions, without selectors: on a whole word, two halfwords or four bytes.

#include "cpu/ptx/operation.h"

namespace lanewise::cpu::ptx {
namespace {

using namespace llvm;

// Computes in a type that is wide enough for the exact result.
Value* combine(Operation& op, StringRef name, Value* a, Value* b) {
  IRBuilderBase& builder = op.builder;
  const auto number = [&](int value) { return ConstantInt::get(a->getType(), value); };
  if (name == "vadd") return builder.CreateAdd(a, b);
  if (name == "vsub") return builder.CreateSub(a, b);
  if (name == "vmin") return builder.CreateBinaryIntrinsic(Intrinsic::smin, a, b);
  if (name == "vmax") return builder.CreateBinaryIntrinsic(Intrinsic::smax, a, b);
  if (name == "vabsdiff") {
    return builder.CreateBinaryIntrinsic(Intrinsic::abs, builder.CreateSub(a, b),
                                         builder.getFalse());
  }
  if (name == "vavrg") {  // rounds away from zero
    Value* sum = builder.CreateAdd(a, b);
    Value* carry = builder.CreateZExt(builder.CreateICmpSGE(sum, number(0)), sum->getType());
    return builder.CreateAShr(builder.CreateAdd(sum, carry), 1);
  }
  b = op.take_required({"clamp", "wrap"}) == "wrap"
          ? builder.CreateAnd(b, 31)
          : builder.CreateBinaryIntrinsic(Intrinsic::umin, b, number(32));
  return name == "vshl" ? builder.CreateShl(a, b) : builder.CreateAShr(a, b);
}

Value* saturate(IRBuilderBase& builder, Value* value, unsigned bits, bool is_signed) {
  const auto limit = [&](Intrinsic::ID side, std::int64_t bound) {
    value =
        builder.CreateBinaryIntrinsic(side, value, ConstantInt::getSigned(value->getType(), bound));
  };
  limit(Intrinsic::smax, is_signed ? minIntN(bits) : 0);
  limit(Intrinsic::smin, is_signed ? maxIntN(bits) : maxUIntN(bits));
  return value;
}

}  // namespace

bool lower_video(Operation& op) {
  StringRef name = op.opcode;
  const unsigned parts = name.consume_back("4") ? 4 : name.consume_back("2") ? 2 : 1;
  const bool is_known = is_contained({"vadd", "vsub", "vabsdiff", "vmin", "vmax"}, name) ||
                        (parts == 1 ? name == "vshl" || name == "vshr" : name == "vavrg");
  if (!is_known) return false;

  IRBuilderBase& builder = op.builder;
  const unsigned bits = 32 / parts;
  const DataType types[] = {op.take_type(), op.take_type(), op.take_type()};
  const bool adds = op.take("add");
  const bool saturates = parts > 1 && !adds && op.take("sat");
  op.require(parts > 1 || adds || !op.has_operand(3));

  Value* result = adds ? op.word(3) : builder.getInt32(0);
  for (unsigned at = 0; at < 32; at += bits) {
    const auto source = [&](unsigned index) {
      Value* part =
          builder.CreateTrunc(builder.CreateLShr(op.word(index), at), builder.getIntNTy(bits));
      return builder.CreateIntCast(part, builder.getIntNTy(parts == 1 ? 64 : 32),
                                   types[index].is_signed);
    };
    Value* a = source(1);
    Value* part = combine(op, name, a, source(2));
    if (saturates) part = saturate(builder, part, bits, types[0].is_signed);
    part = builder.CreateTrunc(part, builder.getInt32Ty());
    if (!adds) part = builder.CreateShl(builder.CreateAnd(part, maxUIntN(bits)), at);
    result = builder.CreateAdd(result, part);
  }
  op.set_result(result);
  return true;
}

}  // namespace lanewise::cpu::ptx
