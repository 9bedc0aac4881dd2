#include "widen/unroll_fully.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include "analysis/loop_analyses.h"
#include "ir/control_edits.h"

namespace lanewise::widen {

using namespace llvm;

namespace {

bool unroll_one(Function& function, LoopChoice is_wanted, UnrollBudget budget) {
  ir::close_loops(function);
  auto [_, dominators, loops, no_library, library, assumptions, evolution] =
      analysis::LoopAnalyses{function};
  const TargetTransformInfo costs(function.getDataLayout());
  for (Loop* loop : loops.getLoopsInPreorder()) {
    const unsigned count = evolution.getSmallConstantMaxTripCount(loop);
    std::size_t size = 0;
    for (const BasicBlock* block : loop->blocks()) size += block->size() * count;
    if (!loop->isInnermost() || count == 0 || !is_wanted(*loop, evolution, count) ||
        size > budget.loop || size + function.getInstructionCount() > budget.function) {
      continue;
    }
    const UnrollLoopOptions options{.Count = count};
    if (UnrollLoop(loop, options, &loops, &evolution, &dominators, &assumptions, &costs, nullptr,
                   /*PreserveLCSSA=*/true) == LoopUnrollResult::FullyUnrolled) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool unroll_fully(Function& function, LoopChoice is_wanted, UnrollBudget budget) {
  bool changed = false;
  while (unroll_one(function, is_wanted, budget)) changed = true;
  return changed;
}

}  // namespace lanewise::widen
