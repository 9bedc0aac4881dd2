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

// The places at which the loop turns from marked loads to marked stores, or back. Empty if there is
// such a turn where threads have parted.
SmallVector<Instruction*> find_turns(const Loop& loop, const analysis::Linearization& flow) {
  SetVector<Instruction*, SmallVector<Instruction*>> turns;
  std::optional<bool> was_load;
  Instruction* together = nullptr;  // the last such place since the last marked access
  unsigned loads = 0;
  // The second lap sees what the end of an iteration leaves to the next.
  for (int lap = 0; lap < 2; ++lap) {
    for (unsigned index = flow.index_of(loop.getHeader()); index < flow.end_of(&loop); ++index) {
      const auto& step = flow.steps()[index];
      if (step.ends_loop) continue;
      const bool is_inner = flow.loops().getLoopFor(step.block) != &loop;
      for (Instruction& at : make_range(step.block->getFirstInsertionPt(), step.block->end())) {
        if (step.waiting.none() && !is_inner) together = &at;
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
  bool has_changed = false;
  for (const Loop* loop : loops) {
    // Warp operations settle the tile anyway.
    if (any_of(loop->blocks(), [](const BasicBlock* block) {
          return any_of(*block, [](const Instruction& at) {
            return ir::has(at, ir::warp_exchange) || widen::needs_lockstep(at);
          });
        })) {
      continue;
    }
    for (Instruction* turn : find_turns(*loop, shapes.flow())) {
      IRBuilder<> builder(turn);
      builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, builder.getInt32(0));
      has_changed = true;
    }
  }
  if (has_changed) widen::mark_lockstep(thread, facts);
}

}  // namespace lanewise::cpu
