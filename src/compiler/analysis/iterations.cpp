#include "analysis/iterations.h"

namespace lanewise::analysis {

using namespace llvm;

namespace {

// Whether no thread goes round again from this block.
bool ends_at(const BasicBlock& block, const Loop& loop, ThreadValues& values) {
  const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
  if (!branch || !loop.isLoopExiting(&block)) return false;
  const ThreadValues::Values& condition = values.of(branch->getCondition());
  return condition.is_exact && none_of(condition.all, [&](std::uint64_t holds) {
           return loop.contains(branch->getSuccessor(holds ? 0 : 1));
         });
}

}  // namespace

std::vector<ThreadValues::Known> list_iterations(const Loop& loop, const Dim3& block,
                                                 std::size_t most) {
  std::vector<ThreadValues::Known> iterations;
  ThreadValues values(block);
  for (const BasicBlock* from = loop.getLoopPreheader(); iterations.size() < most;
       from = loop.getLoopLatch()) {
    ThreadValues::Known& known = iterations.emplace_back();
    for (const PHINode& counter : loop.getHeader()->phis()) {
      if (!counter.getType()->isIntegerTy()) continue;
      const ThreadValues::Values& next = values.of(counter.getIncomingValueForBlock(from));
      if (next.is_exact) known[&counter] = next;
    }
    if (known.empty()) break;
    values = ThreadValues(block, known);
    if (ends_at(*loop.getHeader(), loop, values) || ends_at(*loop.getLoopLatch(), loop, values))
      return iterations;
  }
  return {};
}

}  // namespace lanewise::analysis
