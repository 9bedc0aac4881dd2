#include "cpu/vectorize/prepare/separate_buffers.h"

#include "ir/operations.h"
#include "widen/lane_ops.h"
#include "widen/lockstep.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

// With fewer, the values that must be kept across a barrier cost more than a poor tile.
constexpr unsigned least_loads = 8;
constexpr std::size_t most_barriers = 2;
// Less code than this is no slower for a whole warp at a time.
constexpr unsigned least_instructions = 300;

// Whether all threads come here but those that have nothing left to do.
bool is_for_all(const analysis::Linearization::Step& step, const analysis::Linearization& flow) {
  return all_of(step.waiting.set_bits(), [&](unsigned other) {
    const BasicBlock* block = flow.steps()[other].block;
    while (block->size() == 1 && block->getSingleSuccessor() && !flow.loops().getLoopFor(block))
      block = block->getSingleSuccessor();
    return block->size() == 1 && succ_empty(block);
  });
}

// The places at which the loop, or else the whole function, turns from marked loads to marked
// stores, or back. Empty if there is such a turn where threads have parted.
SmallVector<Instruction*> find_turns(const Loop* loop, const analysis::Linearization& flow) {
  SetVector<Instruction*, SmallVector<Instruction*>> turns;
  std::optional<bool> was_load;
  Instruction* together = nullptr;  // the last such place since the last marked access
  unsigned loads = 0;
  // The second lap sees what the end of an iteration leaves to the next.
  for (int lap = 0; lap < (loop ? 2 : 1); ++lap) {
    const unsigned end = loop ? flow.end_of(loop) : flow.steps().size();
    for (unsigned index = loop ? flow.index_of(loop->getHeader()) : 0; index < end; ++index) {
      const auto& step = flow.steps()[index];
      if (step.ends_loop) continue;
      const bool is_inner = flow.loops().getLoopFor(step.block) != loop;
      const bool may_cut = !is_inner && (loop ? step.waiting.none() : is_for_all(step, flow));
      for (Instruction& at : make_range(step.block->getFirstInsertionPt(), step.block->end())) {
        if (may_cut) together = &at;
        if (ir::is_barrier(at) || turns.contains(&at)) was_load.reset();
        if (!widen::is_in_step(at)) continue;
        const bool is_load = isa<LoadInst>(at);
        if (is_load && lap == 0) loads += is_inner ? least_loads : 1;
        if (was_load == !is_load && !together) return {};
        if (was_load == !is_load) turns.insert(together);
        was_load = is_load;
        together = nullptr;
      }
    }
  }
  if (loads < least_loads || turns.size() > most_barriers) return {};
  return turns.takeVector();
}

}  // namespace

void separate_buffers(Function& thread, const protocol::Specialization& facts) {
  if (none_of(instructions(thread), widen::is_in_step)) return;
  const analysis::Shapes shapes = widen::block_shapes(thread);
  SmallSetVector<const Loop*, 4> loops;
  for (const Instruction& barrier : make_filter_range(instructions(thread), ir::is_barrier)) {
    if (const Loop* loop = shapes.flow().loops().getLoopFor(barrier.getParent()))
      loops.insert(loop);
  }
  if (none_of(instructions(thread), ir::is_barrier) &&
      thread.getInstructionCount() >= least_instructions)
    loops.insert(nullptr);
  bool has_changed = false;
  for (const Loop* loop : loops) {
    // Warp operations settle the tile anyway.
    if (any_of(instructions(thread), [&](const Instruction& at) {
          return (!loop || loop->contains(&at)) &&
                 (ir::has(at, ir::warp_exchange) || widen::needs_lockstep(at));
        })) {
      continue;
    }
    for (Instruction* turn : find_turns(loop, shapes.flow())) {
      IRBuilder<> builder(turn);
      builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, builder.getInt32(0));
      has_changed = true;
    }
  }
  if (has_changed) widen::mark_lockstep(thread, facts);
}

}  // namespace lanewise::cpu
