#include "cuda/compile/address_matrices.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/NVPTXAddrSpace.h>

namespace lanewise::cuda {
namespace {

using namespace llvm;
using namespace llvm::NVPTXAS;

unsigned space_of_object(const Value* object) {
  const auto* parameter = dyn_cast<Argument>(object);
  if (parameter && !parameter->hasByValAttr() &&
      parameter->getParent()->getCallingConv() == CallingConv::PTX_Kernel) {
    return ADDRESS_SPACE_GLOBAL;
  }
  return object->getType()->getPointerAddressSpace();
}

void address_matrix(CallInst& call) {
  SmallVector<Value*> operands(call.args());
  SmallVector<const Value*> objects;
  getUnderlyingObjects(operands.front(), objects, nullptr, /*MaxLookup=*/0);
  const auto spaces = map_to_vector(objects, space_of_object);
  if (spaces.empty() || !all_equal(spaces) ||
      (spaces.front() != ADDRESS_SPACE_GLOBAL && spaces.front() != ADDRESS_SPACE_SHARED)) {
    return;
  }
  IRBuilder<> builder(&call);
  operands.front() =
      builder.CreateAddrSpaceCast(operands.front(), builder.getPtrTy(spaces.front()));
  call.replaceAllUsesWith(
      builder.CreateIntrinsic(call.getIntrinsicID(), {operands.front()->getType()}, operands));
  call.eraseFromParent();
}

}  // namespace

void address_matrices(Module& module) {
  SmallVector<User*> accesses;
  for (Function& function : module) {
    if (function.getName().starts_with("llvm.nvvm.wmma.") && function.getName().ends_with(".p0")) {
      append_range(accesses, function.users());
    }
  }
  for (User* access : accesses) address_matrix(cast<CallInst>(*access));
}

}  // namespace lanewise::cuda
