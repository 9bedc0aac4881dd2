#include "cpu/vectorize/warps/insert_cuts.h"

#include <llvm/IR/MDBuilder.h>

#include "cpu/lower/lower_cooperation.h"
#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "ir/operations.h"
#include "ir/rewrite.h"
#include "ir/source_line.h"
#include "widen/lane_ops.h"
#include "widen/warp_ops.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using abi::CutKind;

// Most loops that only may wait, such as a hash table's, end sooner.
constexpr unsigned tries_before_parking = 16;

CallInst* emit_marker(IRBuilder<>& builder, Value* has_repeated) {
  return ir::call_runtime(builder, "lanewise.cut", builder.getVoidTy(), {has_repeated});
}

CutKind kind_of(const analysis::Wait& wait) {
  if (!wait.polls) return CutKind::wait;
  return wait.is_futile && wait.is_within_block ? CutKind::block_poll : CutKind::poll;
}

// Puts a loop of several tries inside the loop. Returns the outer one's header and latch.
std::pair<BasicBlock*, BasicBlock*> count_tries(BasicBlock* header, BasicBlock* preheader,
                                                BasicBlock* latch) {
  BasicBlock* counting = SplitBlockPredecessors(header, latch, "");
  BasicBlock* outer_latch = BasicBlock::Create(header->getContext(), "", header->getParent());
  BranchInst::Create(header, outer_latch);
  for (PHINode& phi : header->phis())
    phi.addIncoming(phi.getIncomingValueForBlock(counting), outer_latch);
  BasicBlock* outer_header = SplitBlockPredecessors(header, {preheader, outer_latch}, "");
  IRBuilder<> builder(&header->front());
  PHINode* tries = builder.CreatePHI(builder.getInt32Ty(), 2);
  builder.SetInsertPoint(counting->getTerminator());
  Value* next = builder.CreateAdd(tries, builder.getInt32(1));
  tries->addIncoming(builder.getInt32(0), outer_header);
  tries->addIncoming(next, counting);
  builder.CreateCondBr(builder.CreateICmpULT(next, builder.getInt32(tries_before_parking)), header,
                       outer_latch);
  counting->back().eraseFromParent();
  return {outer_header, outer_latch};
}

Cut cut_loop(const Cooperation::WaitingLoop& waiting) {
  BasicBlock* header = waiting.header;
  const DominatorTree dominators(*header->getParent());
  const LoopInfo loops(dominators);
  const Loop& loop = *loops.getLoopFor(header);
  BasicBlock* latch = loop.getLoopLatch();
  if (!waiting.wait.polls)
    std::tie(header, latch) = count_tries(header, loop.getLoopPredecessor(), latch);
  IRBuilder<> builder(&header->front());
  PHINode* again = builder.CreatePHI(builder.getInt1Ty(), 2);
  for (BasicBlock* from : predecessors(header))
    again->addIncoming(builder.getInt1(from == latch), from);
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(again, header->getFirstInsertionPt(), false));
  const Instruction& access = *waiting.wait.access;
  const auto* update = dyn_cast<AtomicRMWInst>(&access);
  const bool swaps =
      update ? update->getOperation() == AtomicRMWInst::Xchg : isa<AtomicCmpXchgInst>(access);
  return {kind_of(waiting.wait), ir::source_line(access), emit_marker(builder, again),
          waiting.wait.polls && swaps};
}

Cut cut_operation(CallInst& call, Value* requests) {
  IRBuilder<> builder(&call);
  CallInst* live = ir::call_runtime(builder, live_lanes_function, builder.getInt32Ty());
  live->setDoesNotAccessMemory();
  Value* here = builder.CreateIntrinsic(Intrinsic::nvvm_activemask, {});
  Value* is_missing = builder.CreateIsNotNull(
      builder.CreateAnd({ir::member_mask(call), live, builder.CreateNot(here)}));
  Cut cut{CutKind::warp_operation, ir::source_line(call), nullptr};
  const auto field = [&](std::size_t offset) {
    Value* thread =
        builder.CreateZExt(widen::emit_index(builder, widen::LaneOp::thread), builder.getInt64Ty());
    Value* start = builder.CreateMul(thread, builder.getInt64(sizeof(abi::WarpRequest)));
    return builder.CreatePtrAdd(builder.CreatePtrAdd(requests, builder.getInt64(offset)), start);
  };
  const auto through_scheduler = [&] {
    using abi::WarpRequest;
    constexpr std::array offsets{offsetof(WarpRequest, operation), offsetof(WarpRequest, mask),
                                 offsetof(WarpRequest, value), offsetof(WarpRequest, lane),
                                 offsetof(WarpRequest, clamp)};
    for (const auto [value, offset] : zip(pack_request(builder, call), offsets))
      builder.CreateStore(value, field(offset));
    cut.marker = emit_marker(builder, builder.getFalse());
    if (call.getType()->isVoidTy()) return static_cast<Value*>(nullptr);
    return unpack_result(
        builder, builder.CreateLoad(builder.getInt64Ty(), field(offsetof(WarpRequest, result))),
        call.getType());
  };
  Value* result = ir::emit_if(
      builder, is_missing, through_scheduler, [&] { return builder.Insert(call.clone()); },
      MDBuilder(call.getContext()).createUnlikelyBranchWeights());
  if (result) call.replaceAllUsesWith(result);
  call.eraseFromParent();
  return cut;
}

// Threads may vote at different barriers, so the scheduler keeps the one tally.
void count_votes(CallInst& barrier, Value* warps) {
  IRBuilder<> builder(&barrier);
  const auto field = [&](std::size_t offset) {
    return builder.CreatePtrAdd(warps, builder.getInt64(offset));
  };
  widen::lower_voting_barrier(barrier, [&](Value* vote) {
    builder.CreateAtomicRMW(AtomicRMWInst::Add, field(offsetof(abi::Warps, votes)), vote, Align(4),
                            AtomicOrdering::Monotonic);
    builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, builder.getInt32(0));
    return builder.CreateLoad(builder.getInt32Ty(), field(offsetof(abi::Warps, last_votes)));
  });
}

}  // namespace

Cuts insert_cuts(Function& thread, const Cooperation& cooperation, const Dim3& block) {
  Cuts cuts{.may_split_warps = cooperation.may_split_warps,
            .warps = ir::allocate_block_memory(*thread.getParent(), sizeof(abi::Warps), "warps")};
  for (const Cooperation::WaitingLoop& loop : cooperation.loops) {
    if (!loop.has_barrier) cuts.all.push_back(cut_loop(loop));
  }
  if (!cooperation.checked.empty()) {
    const std::uint64_t threads = alignTo(block.volume(), abi::warp_size);
    cuts.requests = ir::allocate_block_memory(*thread.getParent(),
                                              threads * sizeof(abi::WarpRequest), "requests");
  }
  for (CallInst* call : cooperation.checked)
    cuts.all.push_back(cut_operation(*call, cuts.requests));
  for (Instruction& barrier : make_early_inc_range(instructions(thread))) {
    if (ir::is_barrier(barrier) && !barrier.getType()->isVoidTy())
      count_votes(cast<CallInst>(barrier), cuts.warps);
  }
  ir::close_loops(thread);
  return cuts;
}

void cut_at_barriers(Function& thread, Cuts& cuts) {
  for (Instruction& barrier : make_early_inc_range(instructions(thread))) {
    if (!ir::is_syncthreads(barrier)) continue;
    IRBuilder<> builder(&barrier);
    cuts.all.push_back({CutKind::barrier, "", emit_marker(builder, builder.getFalse())});
    barrier.eraseFromParent();
  }
}

void yield_in_loops_with_barriers(const Cooperation& cooperation) {
  for (const auto& [header, wait, has_barrier] : cooperation.loops) {
    if (!has_barrier || wait.is_within_block) continue;
    IRBuilder<> builder(const_cast<Instruction*>(wait.access));
    ir::call_runtime(builder, abi::yield, builder.getVoidTy(), {builder.getInt32(wait.polls)});
  }
}

}  // namespace lanewise::cpu
