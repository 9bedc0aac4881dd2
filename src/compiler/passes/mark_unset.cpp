#include "passes/mark_unset.h"

namespace lanewise::passes {
namespace {

using namespace llvm;

constexpr StringRef field_mark = "lanewise.unset_field";
constexpr StringRef scalar_mark = "lanewise.unset_scalar";
constexpr std::uint64_t most_marked_bytes = 128;

void store_marks(IRBuilder<>& builder, Type* type, Value* address, StringRef mark) {
  if (type->isAggregateType()) {
    const std::uint64_t count =
        type->isStructTy() ? type->getStructNumElements() : type->getArrayNumElements();
    for (unsigned i = 0; i < count; ++i) {
      store_marks(builder, GetElementPtrInst::getTypeAtIndex(type, i),
                  builder.CreateConstGEP2_32(type, address, 0, i), mark);
    }
    return;
  }
  auto* unset = builder.Insert(new FreezeInst(PoisonValue::get(type)));
  unset->setMetadata(mark, MDNode::get(builder.getContext(), {}));
  builder.CreateAlignedStore(unset, address, Align(1));
}

}  // namespace

SmallVector<Instruction*> births_of(AllocaInst& variable) {
  SmallVector<Instruction*> births;
  for (User* user : variable.users()) {
    auto* call = dyn_cast<IntrinsicInst>(user);
    if (call && call->getIntrinsicID() == Intrinsic::lifetime_start) births.push_back(call);
  }
  return births;
}

bool has_fields(const Type* type) {
  while (type->isArrayTy()) type = type->getArrayElementType();
  return type->isStructTy();
}

void mark_unset(Module& module) {
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) {
      auto* variable = dyn_cast<AllocaInst>(&instruction);
      const auto bytes =
          variable ? variable->getAllocationSize(module.getDataLayout()) : std::nullopt;
      if (!bytes || *bytes > most_marked_bytes) continue;
      Type* type = variable->getAllocatedType();
      for (Instruction* birth : births_of(*variable)) {
        IRBuilder<> builder(birth->getNextNode());
        builder.SetCurrentDebugLocation(birth->getDebugLoc());
        store_marks(builder, type, variable, has_fields(type) ? field_mark : scalar_mark);
      }
    }
  }
}

Unset unset_mark(const Value& value) {
  const auto* mark = dyn_cast<FreezeInst>(&value);
  if (!mark) return Unset::no;
  if (mark->hasMetadata(field_mark)) return Unset::field;
  return mark->hasMetadata(scalar_mark) ? Unset::scalar : Unset::no;
}

}  // namespace lanewise::passes
