#include "cuda/workarounds/keep_wrapping_indices.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;

bool may_wrap(const Value* index) {
  while (isa<SExtInst, TruncInst>(index)) index = cast<CastInst>(index)->getOperand(0);
  const auto* sum = dyn_cast<AddOperator>(index);
  return sum && !sum->hasNoSignedWrap() && sum->getType()->getScalarSizeInBits() < 64;
}

}  // namespace

void keep_wrapping_indices(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    auto* address = dyn_cast<GetElementPtrInst>(&instruction);
    if (address && any_of(address->indices(), may_wrap)) {
      address->setNoWrapFlags(GEPNoWrapFlags::none());
    }
  }
}

}  // namespace lanewise::cuda
