#include "cuda/workarounds/settle_struct_parameters.h"

#include "ir/control_edits.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;

void copy_to_local(Argument& parameter) {
  IRBuilder<> builder(&parameter.getParent()->getEntryBlock().front());
  const Align alignment = parameter.getParamAlign().valueOrOne();
  AllocaInst* copy = builder.CreateAlloca(parameter.getParamByValType());
  copy->setAlignment(alignment);
  parameter.replaceAllUsesWith(copy);
  builder.CreateMemCpy(copy, alignment, &parameter, alignment,
                       *copy->getAllocationSize(copy->getDataLayout()));
}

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
  if (!is_understood) copy_to_local(parameter);
}

}  // namespace

void settle_struct_parameters(Function& kernel) {
  for (Argument& parameter : kernel.args()) {
    if (parameter.hasByValAttr()) settle(parameter);
  }
}

}  // namespace lanewise::cuda
