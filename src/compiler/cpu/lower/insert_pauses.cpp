#include "cpu/lower/insert_pauses.h"

#include "abi/cpu.h"
#include "analysis/linearization.h"
#include "analysis/waits.h"
#include "ir/rewrite.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

bool needs_pause(const Instruction& instruction) {
  return instruction.isVolatile() || (instruction.isAtomic() && !isa<FenceInst>(instruction)) ||
         ir::intrinsic_of(instruction) == Intrinsic::nvvm_activemask;
}

Value* pause_before(Instruction& instruction, std::uint32_t site) {
  IRBuilder<> builder(&instruction);
  return ir::call_runtime(builder, abi::pause, builder.getInt32Ty(), {builder.getInt32(site)});
}

// Gives each back edge that needs a pause a block of its own, and says whether its loop polls.
DenseMap<BasicBlock*, bool> split_back_edges(DominatorTree& dominators, LoopInfo& loops) {
  DenseMap<BasicBlock*, bool> ends;
  for (Loop* loop : loops.getLoopsInPreorder()) {
    bool pauses = false;
    for (BasicBlock* block : loop->blocks()) {
      for (Instruction& access : make_filter_range(*block, needs_pause)) {
        pauses = true;
        // Only checked code still computes a fixed address in the loop.
        if (bool changed = false; !isa<CallInst>(access))
          loop->makeLoopInvariant(access.getOperand(0), changed);
      }
    }
    if (!pauses) continue;
    SmallVector<BasicBlock*> latches;
    loop->getLoopLatches(latches);
    BasicBlock* end = SplitBlockPredecessors(loop->getHeader(), latches, "", &dominators, &loops);
    ends[end] = analysis::find_wait(*loop, dominators).polls;
  }
  return ends;
}

void insert_pauses(Function& function, std::uint32_t& next_site) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  const auto iteration_ends = split_back_edges(dominators, loops);
  const analysis::Linearization order(function);
  for (const auto& step : order.steps()) {
    if (step.ends_loop) continue;
    BasicBlock* block = step.block;
    for (Instruction& instruction : make_early_inc_range(*block)) {
      if (!needs_pause(instruction)) continue;
      Value* lanes = pause_before(instruction, next_site++);
      if (ir::intrinsic_of(instruction) != Intrinsic::nvvm_activemask) continue;
      instruction.replaceAllUsesWith(lanes);
      instruction.eraseFromParent();
    }
    if (const auto end = iteration_ends.find(block); end != iteration_ends.end()) {
      pause_before(*block->getTerminator(), end->second ? abi::polling_site : next_site++);
    }
  }
}

}  // namespace

void insert_pauses(Module& module) {
  std::uint32_t next_site = 0;
  for (Function& function : module) {
    if (any_of(instructions(function), needs_pause)) insert_pauses(function, next_site);
  }
}

}  // namespace lanewise::cpu
