#include "cpu/vectorize/prepare/grid_stride.h"

#include "widen/lane_ops.h"
#include "widen/warp_ops.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

// The first block after the loop that all threads reach together, if none cooperate before it. The
// other side of a uniform branch may come next in the order, but the loop does not lead there.
BasicBlock* meeting_place(const Loop& loop, const analysis::Linearization& flow) {
  const PostDominatorTree followers(*loop.getHeader()->getParent());
  for (unsigned index = flow.index_of(loop.getHeader()); index < flow.steps().size(); ++index) {
    const auto& step = flow.steps()[index];
    if (step.ends_loop) continue;
    if (index > flow.end_of(&loop) && step.waiting.none() && !flow.loops().getLoopFor(step.block) &&
        followers.dominates(step.block, loop.getHeader())) {
      return step.block;
    }
    if (any_of(*step.block, is_collective)) break;
  }
  return nullptr;
}

void add_barrier(BasicBlock& block) {
  IRBuilder<> builder(&block, block.getFirstInsertionPt());
  builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, builder.getInt32(0));
}

}  // namespace

bool jumps(const Growth& growth) {
  constexpr std::int64_t far = 32 << 10;
  return growth.per_block > 0 || growth.bytes >= far;
}

bool strides_grid(const Loop& loop, AddressSums& sums) {
  const auto counts_by_grids = [&](const PHINode& counter) {
    return counter.getType()->isIntegerTy() && sums.growth(&counter, loop).per_block > 0;
  };
  return any_of(loop.getHeader()->phis(), counts_by_grids) ||
         any_of(loop.blocks(), [&](const BasicBlock* block) {
           return any_of(*block, [&](const Instruction& instruction) {
             const Value* pointer = getLoadStorePointerOperand(&instruction);
             return pointer && jumps(sums.growth(pointer, loop));
           });
         });
}

bool reorder_grid_stride_loops(Function& thread, const protocol::Specialization& facts) {
  AddressSums sums(thread.getDataLayout(), facts.small_buffers);
  const LoopInfo loops{DominatorTree(thread)};
  const auto chosen =
      filter_to_vector(loops, [&](Loop* loop) { return strides_grid(*loop, sums); });
  if (chosen.empty()) return false;
  const analysis::Shapes shapes = block_shapes(thread);
  SmallVector<BasicBlock*> places;
  for (const Loop* loop : chosen) {
    BasicBlock* header = loop->getHeader();
    BasicBlock* meeting = meeting_place(*shapes.flow().loops().getLoopFor(header), shapes.flow());
    if (!meeting) continue;
    places.push_back(header);
    if (!isa<ReturnInst>(meeting->getFirstInsertionPt())) places.push_back(meeting);
  }
  for (BasicBlock* block : places) add_barrier(*block);
  return !places.empty();
}

}  // namespace lanewise::cpu
