#include "cpu/vectorize/tiles/own_loops.h"

#include <llvm/Analysis/VectorUtils.h>

#include "passes/pipeline.h"

namespace lanewise::cpu {

using namespace llvm;

bool has_vector_iterations(const Loop& loop, widen::AddressSums& sums) {
  const auto is_counter_or_sum = [&](const PHINode& phi) {
    const auto* next = dyn_cast<Instruction>(phi.getIncomingValueForBlock(loop.getLoopLatch()));
    return next && phi.getType()->isIntOrPtrTy() && is_contained(next->operands(), &phi);
  };
  if (!loop.isInnermost() || !loop.getExitingBlock() ||
      !all_of(loop.getHeader()->phis(), is_counter_or_sum)) {
    return false;
  }
  bool walks = false;
  for (const BasicBlock* block : loop.blocks()) {
    for (const Instruction& instruction : *block) {
      if (instruction.isAtomic() || instruction.isVolatile()) return false;
      const auto* call = dyn_cast<CallInst>(&instruction);
      if (call && !isTriviallyVectorizable(call->getIntrinsicID())) return false;
      const Value* pointer = getLoadStorePointerOperand(&instruction);
      if (!pointer || (isa<LoadInst>(instruction) && loop.isLoopInvariant(pointer))) continue;
      const auto size = block->getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction));
      if (sums.growth(pointer, loop) != widen::Growth{std::int64_t(size)}) return false;
      walks = true;
    }
  }
  return walks;
}

void vectorize_own_loops(Function& function, const VectorTarget& target) {
  passes::run_pipeline(
      function, "instsimplify,simplifycfg,loop-mssa(loop-rotate,licm),loop(indvars),loop-vectorize",
      target.machine);
}

}  // namespace lanewise::cpu
