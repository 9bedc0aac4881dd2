#include "cpu/lower/insert_pauses.h"

#include "abi/cpu.h"
#include "analysis/linearization.h"
#include "analysis/waits.h"
#include "ir/rewrite.h"
#include "ir/source_line.h"
#include "widen/lockstep.h"
#include "widen/normalize.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

bool needs_pause(const Instruction& instruction) {
  return instruction.isVolatile() || widen::needs_whole_warp(instruction) ||
         (instruction.isAtomic() && !isa<FenceInst>(instruction)) ||
         ir::intrinsic_of(instruction) == Intrinsic::nvvm_activemask;
}

Value* pause_before(Instruction& instruction, std::uint32_t site) {
  IRBuilder<> builder(&instruction);
  return ir::call_runtime(builder, abi::pause, builder.getInt32Ty(), {builder.getInt32(site)});
}

// Gives each back edge that needs a pause a block of its own, and says how its loop waits.
DenseMap<BasicBlock*, analysis::Wait> split_back_edges(DominatorTree& dominators, LoopInfo& loops) {
  DenseMap<BasicBlock*, analysis::Wait> ends;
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
    const analysis::Wait wait = analysis::find_wait(*loop, dominators);
    if (!pauses && !wait) continue;
    SmallVector<BasicBlock*> latches;
    loop->getLoopLatches(latches);
    ends[SplitBlockPredecessors(loop->getHeader(), latches, "", &dominators, &loops)] = wait;
  }
  return ends;
}

void poll_at(BasicBlock& latch, const analysis::Wait& wait) {
  IRBuilder<> builder(latch.getTerminator());
  Value* line = Constant::getNullValue(builder.getPtrTy());
  if (wait.is_futile && wait.is_within_block) {
    Value* text = builder.CreateGlobalString(ir::source_line(*wait.access));
    BasicBlock* header = latch.getSingleSuccessor();
    PHINode* if_repeated = PHINode::Create(line->getType(), 2, "", header->begin());
    for (BasicBlock* from : predecessors(header))
      if_repeated->addIncoming(from == &latch ? text : line, from);
    line = if_repeated;
  }
  ir::call_runtime(builder, abi::poll, builder.getVoidTy(), {line});
}

void insert_pauses(Function& function, std::uint32_t& next_site, protocol::DispatchFacts& facts) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  const auto iteration_ends = split_back_edges(dominators, loops);
  const analysis::Linearization order(function);
  for (const auto& [latch, wait] : iteration_ends) note_wait(wait, facts);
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
    const auto end = iteration_ends.find(block);
    if (end == iteration_ends.end()) continue;
    if (end->second.polls) {
      poll_at(*block, end->second);
    } else {
      pause_before(*block->getTerminator(), next_site++);
    }
  }
}

}  // namespace

void note_wait(const analysis::Wait& wait, protocol::DispatchFacts& facts) {
  if (!wait || wait.is_within_block) return;
  facts.may_wait = true;
  facts.polls |= wait.polls || isa<LoadInst>(wait.access);
}

void insert_pauses(Module& module, protocol::DispatchFacts& facts) {
  std::uint32_t next_site = 0;
  for (Function& function : module) {
    if (!function.isDeclaration()) insert_pauses(function, next_site, facts);
  }
}

void keep_warps_in_step(Module& module, const protocol::Specialization& facts) {
  for (Function* function : to_vector(make_pointer_range(module))) {
    if (function->isDeclaration()) continue;
    // Fibers are the vectoriser's oracle, so they share its normal form only where they must.
    ValueToValueMapTy map;
    Function* trial = CloneFunction(function, map);
    widen::normalize(*trial);
    const bool is_needed = widen::mark_lockstep(*trial, facts);
    trial->eraseFromParent();
    if (!is_needed) continue;
    widen::normalize(*function);
    widen::mark_lockstep(*function, facts);
  }
}

}  // namespace lanewise::cpu
