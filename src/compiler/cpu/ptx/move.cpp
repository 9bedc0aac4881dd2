// Moves, comparisons and selections.

#include "cpu/ptx/operation.h"

namespace lanewise::cpu::ptx {
namespace {

using namespace llvm;

// Either side may be a list of pieces, lowest first.
void lower_mov(Operation& op) {
  IRBuilderBase& builder = op.builder;
  const DataType type = op.take_type();
  const ArrayRef<Operand> to = op.parts(0);
  const ArrayRef<Operand> from = op.parts(1);
  if (to.size() == 1 && from.size() == 1) return op.write(to[0], op.read(from[0], type.type));
  op.require(!type.is_float() && type.bits() % to.size() == 0 && type.bits() % from.size() == 0);
  Value* whole = Constant::getNullValue(type.type);
  for (auto [index, piece] : enumerate(from)) {
    const unsigned bits = type.bits() / from.size();
    Value* value = builder.CreateZExt(op.read(piece, builder.getIntNTy(bits)), type.type);
    whole = builder.CreateOr(builder.CreateShl(value, index * bits), whole);
  }
  for (auto [index, piece] : enumerate(to)) {
    const unsigned bits = type.bits() / to.size();
    op.write(piece,
             builder.CreateTrunc(builder.CreateLShr(whole, index * bits), builder.getIntNTy(bits)));
  }
}

CmpInst::Predicate take_comparison(Operation& op, const DataType& type) {
  using enum CmpInst::Predicate;
  struct Comparison {
    StringRef name;
    CmpInst::Predicate of_floats, of_signed = BAD_ICMP_PREDICATE;
  };
  static constexpr Comparison comparisons[] = {
      {"eq", FCMP_OEQ, ICMP_EQ},  {"ne", FCMP_ONE, ICMP_NE},  {"lt", FCMP_OLT, ICMP_SLT},
      {"le", FCMP_OLE, ICMP_SLE}, {"gt", FCMP_OGT, ICMP_SGT}, {"ge", FCMP_OGE, ICMP_SGE},
      {"lo", FCMP_OLT, ICMP_ULT}, {"ls", FCMP_OLE, ICMP_ULE}, {"hi", FCMP_OGT, ICMP_UGT},
      {"hs", FCMP_OGE, ICMP_UGE}, {"equ", FCMP_UEQ},          {"neu", FCMP_UNE},
      {"ltu", FCMP_ULT},          {"leu", FCMP_ULE},          {"gtu", FCMP_UGT},
      {"geu", FCMP_UGE},          {"num", FCMP_ORD},          {"nan", FCMP_UNO}};
  const auto* found = find_if(comparisons, [&](const auto& each) { return op.take(each.name); });
  op.require(found != std::end(comparisons));
  if (type.is_float()) return found->of_floats;
  op.require(CmpInst::isIntPredicate(found->of_signed));
  return type.is_signed ? found->of_signed : ICmpInst::getUnsignedPredicate(found->of_signed);
}

// The comparison of operands 1 and 2, and its opposite, each combined with any third operand.
std::array<Value*, 2> compare(Operation& op) {
  IRBuilderBase& builder = op.builder;
  const DataType type = op.take_type();
  op.require(!type.type->isVectorTy());
  const bool flushes = type.is_float() && op.take("ftz");
  const auto source = [&](unsigned index) {
    Value* value = op.read(index, type.type);
    return flushes ? flush_denormal(builder, value) : value;
  };
  Value* holds = builder.CreateCmp(take_comparison(op, type), source(1), source(2));
  std::array results{holds, builder.CreateNot(holds)};
  if (const StringRef logic = op.take_one_of({"and", "or", "xor"}); !logic.empty()) {
    const auto code = logic == "and"  ? Instruction::And
                      : logic == "or" ? Instruction::Or
                                      : Instruction::Xor;
    for (Value*& result : results) result = builder.CreateBinOp(code, result, op.predicate(3));
  }
  return results;
}

void lower_set(Operation& op) {
  const DataType type = op.take_type();
  op.require(!type.type->isVectorTy());
  Value* holds = compare(op)[0];
  op.set_result(type.is_float() ? op.builder.CreateUIToFP(holds, type.type)
                                : op.builder.CreateSExt(holds, type.type));
}

// slct chooses by the sign of a number.
Value* is_not_negative(Operation& op) {
  const DataType type = op.take_type();
  Value* value = op.read(3, type.type);
  if (!type.is_float()) return op.builder.CreateIsNotNeg(value);
  if (op.take("ftz")) value = flush_denormal(op.builder, value);
  return op.builder.CreateFCmpOGE(value, ConstantFP::getZero(type.type));
}

void lower_selection(Operation& op) {
  Type* type = op.take_type().type;
  Value* condition = op.opcode == "selp" ? op.predicate(3) : is_not_negative(op);
  op.set_result(op.builder.CreateSelect(condition, op.read(1, type), op.read(2, type)));
}

}  // namespace

bool lower_move(Operation& op) {
  if (op.opcode == "mov") {
    lower_mov(op);
  } else if (op.opcode == "cvt") {
    lower_conversion(op);
  } else if (op.opcode == "setp") {
    const auto results = compare(op);
    for (auto [destination, result] : zip(op.parts(0), results)) op.write(destination, result);
  } else if (op.opcode == "set") {
    lower_set(op);
  } else if (op.opcode == "selp" || op.opcode == "slct") {
    lower_selection(op);
  } else {
    return false;
  }
  return true;
}

}  // namespace lanewise::cpu::ptx
