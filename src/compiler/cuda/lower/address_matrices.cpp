#include "cuda/lower/address_matrices.h"

#include "ir/operations.h"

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
  Use& address = call.getArgOperandUse(0);
  SmallVector<const Value*> objects;
  getUnderlyingObjects(address, objects, nullptr, /*MaxLookup=*/0);
  const auto spaces = map_to_vector(objects, space_of_object);
  if (spaces.empty() || !all_equal(spaces) ||
      (spaces.front() != ADDRESS_SPACE_GLOBAL && spaces.front() != ADDRESS_SPACE_SHARED)) {
    return;
  }
  IRBuilder<> builder(&call);
  Type* pointer = builder.getPtrTy(spaces.front());
  address.set(builder.CreateAddrSpaceCast(address, pointer));
  call.setCalledFunction(
      Intrinsic::getOrInsertDeclaration(call.getModule(), call.getIntrinsicID(), pointer));
}

}  // namespace

void address_matrices(Module& module) {
  SmallVector<User*> accesses;
  for (Function& function : module) {
    if (ir::Wmma::of(function) &&
        function.getArg(0)->getType() == PointerType::get(module.getContext(), 0)) {
      append_range(accesses, function.users());
    }
  }
  for (User* access : accesses) address_matrix(cast<CallInst>(*access));
}

}  // namespace lanewise::cuda
