#include "cuda/workarounds/settle_struct_parameters.h"

#include "ir/control_edits.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;

void settle(Argument& parameter) {
  SmallSetVector<Value*, 16> derived;
  derived.insert(&parameter);
  bool is_understood = true;
  for (std::size_t i = 0; i < derived.size(); ++i) {
    for (User* user : derived[i]->users()) {
      if (isa<GetElementPtrInst, PHINode, SelectInst, FreezeInst>(user)) {
        derived.insert(user);
      } else {
        is_understood &= isa<LoadInst, StoreInst, CallInst, PtrToIntInst, AddrSpaceCastInst>(user);
      }
    }
  }
  for (Value* value : derived) {
    if (auto* freeze = dyn_cast<FreezeInst>(value)) ir::replace(*freeze, freeze->getOperand(0));
  }
  if (!is_understood) ir::copy_to_local(parameter);
}

bool has_only_field_loads(const Value& pointer) {
  return all_of(pointer.users(), [](const User* user) {
    const auto* field = dyn_cast<GetElementPtrInst>(user);
    return field ? field->hasAllConstantIndices() && has_only_field_loads(*field)
                 : isa<LoadInst>(user);
  });
}

void copy_in_callers(Argument& parameter) {
  const unsigned index = parameter.getArgNo();
  const Align alignment = parameter.getParamAlign().valueOrOne();
  for (User* user : parameter.getParent()->users()) {
    auto& call = cast<CallInst>(*user);
    IRBuilder<> builder(&call);
    AllocaInst* copy = ir::emit_variable(builder, parameter.getParamByValType());
    copy->setAlignment(std::max(alignment, copy->getAlign()));
    builder.CreateMemCpy(copy, alignment, call.getArgOperand(index), call.getParamAlign(index),
                         *copy->getAllocationSize(call.getDataLayout()));
    call.setArgOperand(index, copy);
    call.removeParamAttr(index, Attribute::ByVal);
    call.setTailCall(false);
  }
  parameter.removeAttr(Attribute::ByVal);
}

}  // namespace

void settle_struct_parameters(Function& kernel) {
  for (Function& function : *kernel.getParent()) {
    for (Argument& parameter : function.args()) {
      if (!parameter.hasByValAttr() || function.isDeclaration()) continue;
      if (function.getCallingConv() == CallingConv::PTX_Kernel) {
        settle(parameter);
      } else if (!has_only_field_loads(parameter)) {
        copy_in_callers(parameter);
      }
    }
  }
}

}  // namespace lanewise::cuda
