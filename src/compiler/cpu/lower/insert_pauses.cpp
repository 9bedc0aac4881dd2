#include "cpu/lower/insert_pauses.h"

#include "abi/cpu.h"
#include "ir/rewrite.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

bool needs_pause(const Instruction& instruction) {
  return instruction.isVolatile() || (instruction.isAtomic() && !isa<FenceInst>(instruction)) ||
         ir::intrinsic_of(instruction) == Intrinsic::nvvm_activemask;
}

bool any_instruction(const Loop& loop, function_ref<bool(const Instruction&)> predicate) {
  return any_of(loop.blocks(), [&](const BasicBlock* block) { return any_of(*block, predicate); });
}

// Whether a loop keeps reading one address, as a spin lock or a wait for a flag does. A wrong guess
// costs time or an early meeting of lanes, never progress.
bool polls(const Loop& loop) {
  bool has_hoisted = false;  // only checked code still computes such an address in the loop
  const auto rereads = [&](const Instruction& access) {
    return isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(access) && needs_pause(access) &&
           !access.use_empty() && loop.makeLoopInvariant(access.getOperand(0), has_hoisted);
  };
  const auto rereads_atomically = [&](const Instruction& access) {
    return access.isAtomic() && rereads(access);
  };
  const auto stores = [](const Instruction& access) { return isa<StoreInst>(access); };
  return any_instruction(loop, rereads_atomically) ||
         (any_instruction(loop, rereads) && !any_instruction(loop, stores));
}

// A reverse post-order in which a whole loop precedes what follows it.
std::vector<BasicBlock*> program_order(Function& function, const LoopInfo& loops) {
  std::vector<BasicBlock*> order;
  SmallPtrSet<BasicBlock*, 32> seen;
  const auto visit = [&](const auto& self, BasicBlock* block) -> void {
    if (!seen.insert(block).second) return;
    SmallVector<BasicBlock*> next;
    if (loops.isLoopHeader(block)) loops.getLoopFor(block)->getExitBlocks(next);
    append_range(next, reverse(to_vector(successors(block))));
    for (BasicBlock* successor : next) self(self, successor);
    order.push_back(block);
  };
  visit(visit, &function.getEntryBlock());
  std::ranges::reverse(order);
  return order;
}

Value* pause_before(Instruction& instruction, std::uint32_t site) {
  IRBuilder<> builder(&instruction);
  return ir::call_runtime(builder, abi::pause, builder.getInt32Ty(), {builder.getInt32(site)});
}

// Gives each back edge that needs a pause a block of its own, and says whether its loop polls.
DenseMap<BasicBlock*, bool> split_back_edges(DominatorTree& dominators, LoopInfo& loops) {
  DenseMap<BasicBlock*, bool> ends;
  for (Loop* loop : loops.getLoopsInPreorder()) {
    if (!any_instruction(*loop, needs_pause)) continue;
    SmallVector<BasicBlock*> latches;
    loop->getLoopLatches(latches);
    BasicBlock* end = SplitBlockPredecessors(loop->getHeader(), latches, "", &dominators, &loops);
    ends[end] = polls(*loop);
  }
  return ends;
}

void insert_pauses(Function& function, std::uint32_t& next_site) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  const auto iteration_ends = split_back_edges(dominators, loops);
  for (BasicBlock* block : program_order(function, loops)) {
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
