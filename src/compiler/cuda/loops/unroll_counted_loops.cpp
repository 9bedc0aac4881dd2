#include "cuda/loops/unroll_counted_loops.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "passes/pipeline.h"
#include "widen/unroll_fully.h"

namespace lanewise::cuda {

using namespace llvm;

namespace {

bool only_reads_buffers(const BasicBlock& body) {
  return none_of(body, [](const Instruction& step) { return step.mayHaveSideEffects(); }) &&
         any_of(body, [](const Instruction& step) {
           const Value* pointer = getLoadStorePointerOperand(&step);
           return pointer && isa<Argument>(getUnderlyingObject(pointer));
         });
}

// Zero unless a counter runs from one constant to another.
std::uint64_t known_iterations(const Loop& loop) {
  using namespace PatternMatch;
  const ICmpInst* test = loop.getLatchCmpInst();
  Value* counter = nullptr;
  std::uint64_t start = 0, step = 0, end = 0;
  const bool counts =
      test && test->isEquality() && loop.getLoopPredecessor() &&
      match(test, m_ICmp(m_Add(m_Value(counter), m_ConstantInt(step)), m_ConstantInt(end))) &&
      match(counter->DoPHITranslation(loop.getHeader(), loop.getLoopPredecessor()),
            m_ConstantInt(start));
  return counts && step != 0 && end > start ? (end - start) / step : 0;
}

}  // namespace

void unroll_counted_loops(llvm::Function& function) {
  constexpr unsigned max_iterations = 8;
  const auto is_short = [](auto&, auto&, unsigned count) { return count <= max_iterations; };
  if (widen::unroll_fully(function, is_short))
    passes::run_pipeline(function, passes::thread_passes);
}

void lengthen_counted_loops(Function& kernel) {
  constexpr std::size_t longest_body = 48;
  constexpr std::uint64_t least_iterations = 16;
  const LoopInfo loops{DominatorTree(kernel)};
  bool found = false;
  for (Loop* loop : loops.getLoopsInPreorder()) {
    const BasicBlock& body = *loop->getHeader();
    if (loop->getNumBlocks() != 1 || body.size() > longest_body ||
        hasUnrollTransformation(loop) != TM_Unspecified || !only_reads_buffers(body)) {
      continue;
    }
    const std::uint64_t count = known_iterations(*loop);
    if (count < least_iterations) continue;
    addStringMetadataToLoop(loop, "llvm.loop.unroll.count",
                            count % 4 != 0 && count % 3 == 0 ? 3 : 4);
    found = true;
  }
  if (found) {
    passes::run_pipeline(kernel, passes::unroll_as_asked);
  }
}

}  // namespace lanewise::cuda
