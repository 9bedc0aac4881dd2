#include "cpu/vectorize/unroll_loops.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "transform/pipeline.h"

namespace lanewise::cpu {

using namespace llvm;

int unroll_loops(Function& function, std::optional<int> asked, const VectorTarget& target) {
  const int factor = asked.value_or(1);
  if (factor == 1) return 1;
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (Loop* loop : loops.getLoopsInPreorder()) {
    if (!loop->isInnermost()) continue;
    loop->setLoopID(nullptr);
    addStringMetadataToLoop(loop, "llvm.loop.unroll.count", factor);
  }
  const unsigned before = function.getInstructionCount();
  transform::run_pipeline(
      function, "loop-unroll<O2;no-partial;no-peeling;no-runtime;no-upperbound>", target.machine);
  return function.getInstructionCount() > before ? factor : 1;
}

}  // namespace lanewise::cpu
