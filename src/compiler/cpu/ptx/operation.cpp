#include "cpu/ptx/operation.h"

namespace lanewise::cpu::ptx {

using namespace llvm;

std::optional<DataType> DataType::named(LLVMContext& context, StringRef name) {
  if (name == "pred") return DataType{Type::getInt1Ty(context)};
  if (name == "f16x2" || name == "bf16x2") {
    return DataType{FixedVectorType::get(Element::named(context, name.drop_back(2))->type, 2)};
  }
  if (is_contained({"f16", "bf16", "f32", "f64"}, name)) {
    return DataType{Element::named(context, name)->type};
  }
  if (!is_contained({"b", "u", "s"}, name.take_front()) ||
      !is_contained({"8", "16", "32", "64"}, name.substr(1))) {
    return std::nullopt;
  }
  return DataType{Type::getIntNTy(context, std::stoi(name.substr(1).str())), name[0] == 's'};
}

Operation::Operation(const Statement& statement, IRBuilderBase& builder, Registers& registers,
                     Multiplier& multiplier)
    : builder(builder),
      registers(registers),
      multiplier(multiplier),
      opcode(statement.name.split('.').first),
      statement_(statement) {
  statement.name.split('.').second.split(modifiers_, '.', -1, /*KeepEmpty=*/false);
}

void Operation::require(bool condition) const {
  if (condition) return;
  throw Unsupported(fmt::format("the inline PTX instruction '{}'", statement_.name.str()));
}

StringRef Operation::take_if(function_ref<bool(StringRef)> test) {
  auto* found = find_if(modifiers_, test);
  if (found == modifiers_.end()) return "";
  const StringRef modifier = *found;
  modifiers_.erase(found);
  return modifier;
}

StringRef Operation::take_one_of(std::initializer_list<StringRef> choices) {
  return take_if([&](StringRef modifier) { return is_contained(choices, modifier); });
}

StringRef Operation::take_required(std::initializer_list<StringRef> choices) {
  const StringRef modifier = take_one_of(choices);
  require(!modifier.empty());
  return modifier;
}

DataType Operation::take_type() {
  std::optional<DataType> type;
  take_if([&](StringRef name) {
    type = DataType::named(builder.getContext(), name);
    return type.has_value();
  });
  require(type.has_value());
  return *type;
}

bool Operation::has_float_type() const {
  return any_of(modifiers_, [&](StringRef name) {
    const auto type = DataType::named(builder.getContext(), name);
    return type && type->is_float();
  });
}

const Operand& Operation::operand(unsigned index) const {
  require(has_operand(index));
  return statement_.operands[index];
}

ArrayRef<Operand> Operation::parts(unsigned index) const {
  const Operand& whole = operand(index);
  return whole.parts.empty() ? ArrayRef(whole) : ArrayRef(whole.parts);
}

std::uint64_t Operation::constant(unsigned index) const {
  const Operand& source = operand(index);
  require(source.name.empty() && source.parts.empty() && !source.real);
  return source.number;
}

Value* Operation::read(const Operand& source, Type* type) {
  require(source.parts.empty());
  IntegerType* bits = builder.getIntNTy(type->getPrimitiveSizeInBits());
  if (source.real) {
    require(type->isFloatingPointTy() || bits->getBitWidth() >= 32);
    Type* format = type->isFloatingPointTy()   ? type
                   : bits->getBitWidth() == 32 ? builder.getFloatTy()
                                               : builder.getDoubleTy();
    Value* literal = ConstantFP::get(builder.getContext(), *source.real);
    return builder.CreateBitCast(builder.CreateFPCast(literal, format), type);
  }
  Value* number = builder.CreateTrunc(builder.getInt64(source.number), bits);
  if (source.name.empty()) {
    if (type->isFloatingPointTy())
      return ConstantFP::get(type, double(std::int64_t(source.number)));
    return builder.CreateBitCast(number, type);
  }
  Value* value = builder.CreateZExtOrTrunc(registers.read(source.name), bits);
  if (source.number != 0) value = builder.CreateAdd(value, number);
  return builder.CreateBitCast(source.is_negated ? builder.CreateNot(value) : value, type);
}

void Operation::write(const Operand& destination, Value* value, bool is_signed) {
  require(!destination.name.empty());
  Type* bits = builder.getIntNTy(value->getType()->getPrimitiveSizeInBits());
  registers.write(destination.name, builder.CreateBitCast(value, bits), is_signed);
}

}  // namespace lanewise::cpu::ptx
