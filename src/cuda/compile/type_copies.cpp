#include "cuda/compile/type_copies.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;

constexpr std::uint64_t vector_bytes = 16;

void type_copy(MemCpyInst& copy) {
  const auto is_local = [](Value* pointer) {
    return isa<AllocaInst>(getUnderlyingObject(pointer));
  };
  const Align to = copy.getDestAlign().valueOrOne();
  const Align from = copy.getSourceAlign().valueOrOne();
  if (!PatternMatch::match(copy.getLength(), PatternMatch::m_SpecificInt(vector_bytes)) ||
      copy.isVolatile() || to == from || is_local(copy.getDest()) || is_local(copy.getSource())) {
    return;
  }
  IRBuilder<> builder(&copy);
  Type* words = FixedVectorType::get(builder.getInt32Ty(), vector_bytes / 4);
  builder.CreateAlignedStore(builder.CreateAlignedLoad(words, copy.getRawSource(), from),
                             copy.getRawDest(), to);
  copy.eraseFromParent();
}

}  // namespace

void type_copies(Module& module) {
  for (Function& function : module) {
    if (function.getIntrinsicID() != Intrinsic::memcpy) continue;
    for (User* call : make_early_inc_range(function.users())) type_copy(cast<MemCpyInst>(*call));
  }
}

}  // namespace lanewise::cuda
