#include "cuda/lower/type_copies.h"

#include "ir/control_edits.h"
#include "passes/pipeline.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;

constexpr std::uint64_t vector_bytes = 16;
constexpr std::uint64_t least_looped_bytes = 128;  // the back end unrolls anything shorter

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

// The call becomes a loop of calls for one aligned word each, and another for the rest.
void loop_over_words(MemIntrinsic& call) {
  const auto* length = dyn_cast<ConstantInt>(call.getLength());
  auto* copy = dyn_cast<MemCpyInst>(&call);
  Align word = std::min(call.getDestAlign().valueOrOne(), Align(vector_bytes));
  if (copy) word = std::min(word, copy->getSourceAlign().valueOrOne());
  if (!length || length->getZExtValue() < least_looped_bytes || word == 1 || call.isVolatile())
    return;
  IRBuilder<> builder(&call);
  const auto emit_part = [&](Value* offset, std::uint64_t bytes) {
    Value* to = builder.CreatePtrAdd(call.getRawDest(), offset);
    copy ? builder.CreateMemCpy(to, word, builder.CreatePtrAdd(copy->getRawSource(), offset), word,
                                bytes)
         : builder.CreateMemSet(to, cast<MemSetInst>(call).getValue(), bytes, word);
  };
  const std::uint64_t rest = length->getZExtValue() % word.value();
  Value* end = builder.getInt64(length->getZExtValue() - rest);
  ir::emit_loop(builder, builder.getInt64(0), end, word.value(),
                [&](Value* offset) { emit_part(offset, word.value()); });
  if (rest != 0) emit_part(end, rest);
  call.eraseFromParent();
}

}  // namespace

void type_copies(Module& module, TargetMachine& machine) {
  bool changed = false;
  for (Function& function : module) {
    if (!is_contained({Intrinsic::memcpy, Intrinsic::memset}, function.getIntrinsicID())) continue;
    for (User* call : to_vector(function.users())) {
      auto* copy = dyn_cast<MemCpyInst>(call);
      if (copy && type_copy(*copy)) {
        changed = true;
      } else {
        loop_over_words(cast<MemIntrinsic>(*call));
      }
    }
  }
  if (changed)
    passes::run_pipeline(module, "function(infer-address-spaces,infer-alignment)", &machine);
}

}  // namespace lanewise::cuda
