#include "cuda/lower/type_copies.h"

#include "passes/pipeline.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;

constexpr std::uint64_t vector_bytes = 16;

bool type_copy(MemCpyInst& copy) {
  using namespace PatternMatch;
  const Align to = copy.getDestAlign().valueOrOne();
  const Align from = copy.getSourceAlign().valueOrOne();
  if (!match(copy.getLength(), m_SpecificInt(vector_bytes)) || copy.isVolatile() ||
      std::min(to, from) >= vector_bytes) {
    return false;
  }
  IRBuilder<> builder(&copy);
  Type* words = FixedVectorType::get(builder.getInt32Ty(), vector_bytes / 4);
  builder.CreateAlignedStore(builder.CreateAlignedLoad(words, copy.getRawSource(), from),
                             copy.getRawDest(), to);
  copy.eraseFromParent();
  return true;
}

}  // namespace

void type_copies(Module& module, TargetMachine& machine) {
  bool changed = false;
  for (Function& function : module) {
    if (function.getIntrinsicID() != Intrinsic::memcpy) continue;
    for (User* call : make_early_inc_range(function.users()))
      changed |= type_copy(cast<MemCpyInst>(*call));
  }
  if (changed)
    passes::run_pipeline(module, "function(infer-address-spaces,infer-alignment)", &machine);
}

}  // namespace lanewise::cuda
