#include "fusion/emit/operands.h"

namespace lanewise::fusion {

using namespace llvm;

Value* Operands::add(Operand operand) {
  Value* placeholder =
      IRBuilder<>(entry_.getTerminator()).CreateFreeze(PoisonValue::get(operand.type));
  operands_.push_back(std::move(operand));
  return placeholder;
}

Value* Operands::integer(llvm::Type* type, std::int64_t value) {
  const std::string bytes(reinterpret_cast<const char*>(&value),
                          entry_.getDataLayout().getTypeAllocSize(type));
  return add({.type = type, .value = {bytes}});
}

Value* Operands::pointer(const protocol::Address& address) {
  Value*& pointer = pointers_[address];
  if (pointer) return pointer;
  IRBuilder<> builder(entry_.getTerminator());
  const auto [entry, is_new] = bases_.try_emplace(address.allocation);
  Base& base = entry->second;
  if (is_new) {
    base.offset = std::max<std::int64_t>(address.offset, 0) / base_alignment * base_alignment;
    base.pointer = add({.type = builder.getPtrTy(),
                        .value = {std::string(8, '\0'), {{0, {address.allocation, base.offset}}}}});
  }
  Value* distance = integer(builder.getInt64Ty(), address.offset - base.offset);
  return pointer = builder.CreatePtrAdd(base.pointer, distance);
}

Value* Operands::input(const Node& node, unsigned index) {
  if (const auto& address = node.addresses[index]) return pointer(*address);
  Value*& input = inputs_[{&node, index}];
  if (input) return input;
  Operand operand{node.code->function().getArg(index)->getType(), node.code->inputs[index].by_value,
                  node.argument(index)};
  auto* pointer_type = dyn_cast<PointerType>(operand.type);
  if (!pointer_type || operand.by_value) return input = add(std::move(operand));
  if (constant_integer(operand.value) == 0) return input = ConstantPointerNull::get(pointer_type);
  // The kernel does not follow this pointer, so it may as well be a number.
  IRBuilder<> builder(entry_.getTerminator());
  operand.type = builder.getInt64Ty();
  return input = builder.CreateIntToPtr(add(std::move(operand)), pointer_type);
}

std::vector<const Instruction*> placeholders(const Function& function) {
  std::vector<const Instruction*> found;
  for (const Instruction& instruction : function.getEntryBlock()) {
    if (isa<FreezeInst>(instruction)) found.push_back(&instruction);
  }
  return found;
}

}  // namespace lanewise::fusion
