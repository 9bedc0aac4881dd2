#include "cpu/lower/lower_named_barriers.h"

#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "ir/operations.h"
#include "widen/lane_ops.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using namespace llvm::Intrinsic;
using ir::Op;
using widen::warp_size;

constexpr unsigned barrier_count = 16;
// A counter holds the warps that have arrived, and above them their votes and the generation.
constexpr unsigned votes_at = 7;
constexpr unsigned generation_at = 19;
// The counters are followed by the votes of each barrier's last generation.
constexpr unsigned table_bytes = 2 * barrier_count * 4;
constexpr SyncScope::ID block_scope = SyncScope::SingleThread;

class Barrier : IRBuilder<> {
 public:
  Barrier(CallInst& call, Value* table) : IRBuilder(&call), op_(ir::op_of(call)) {
    counter_ = CreateGEP(getInt32Ty(), table, CreateAnd(call.getArgOperand(0), barrier_count - 1));
    outcome_ = CreateConstGEP1_32(getInt32Ty(), counter_, barrier_count);
    warps_ =
        CreateLShr(CreateAdd(call.getArgOperand(1), getInt32(warp_size - 1)), Log2_32(warp_size));
    if (op_ >= Op::named_count) predicate_ = call.getArgOperand(call.arg_size() - 1);
  }

  // Returns the result, if it has one.
  Value* emit() {
    CreateIntrinsic(nvvm_bar_warp_sync, {all()});
    Value* votes = getInt32(0);
    if (predicate_) {
      votes = CreateUnaryIntrinsic(
          ctpop, ballot(op_ == Op::named_and ? CreateNot(predicate_) : predicate_));
    }
    Value* generation = arrive(votes);
    if (op_ == Op::named_arrive) return nullptr;
    wait_past(generation);
    if (!predicate_) return nullptr;
    Value* total = load(*this, outcome_);
    if (op_ == Op::named_count) return total;
    return op_ == Op::named_and ? CreateIsNull(total) : CreateIsNotNull(total);
  }

 private:
  Value* all() { return getInt32(~0U); }
  Value* ballot(Value* vote) { return CreateIntrinsic(nvvm_vote_ballot_sync, {all(), vote}); }
  Value* pack(Value* warps, Value* votes) { return CreateAdd(warps, CreateShl(votes, votes_at)); }
  Value* add(Value* amount) {
    return CreateAtomicRMW(AtomicRMWInst::Add, counter_, amount, {}, AtomicOrdering::AcquireRelease,
                           block_scope);
  }
  static Value* load(IRBuilderBase& builder, Value* address) {
    LoadInst* value = builder.CreateLoad(builder.getInt32Ty(), address);
    value->setAtomic(AtomicOrdering::Acquire, block_scope);
    return value;
  }

  // Returns the generation that the warp belongs to, in its place in the word. The warp may arrive
  // just after the last of the generation before, and find the counter still full.
  Value* arrive(Value* votes) {
    Value* leader = CreateBinaryIntrinsic(cttz, ballot(getTrue()), getFalse());
    Value* leads = CreateICmpEQ(CreateIntrinsic(nvvm_read_ptx_sreg_laneid, {}), leader);
    Value* old = ir::emit_if(
        *this, leads, [&] { return add(pack(getInt32(1), votes)); }, [&] { return getInt32(0); });
    old = CreateIntrinsic(nvvm_shfl_sync_idx_i32, {all(), old, leader, getInt32(warp_size - 1)});
    Value* before = CreateAnd(old, (1 << votes_at) - 1);
    Value* is_late = CreateICmpUGE(before, warps_);
    before = CreateSelect(is_late, CreateSub(before, warps_), before);
    ir::emit_if(*this, CreateICmpEQ(CreateAdd(before, getInt32(1)), warps_), [&] {
      return ir::emit_if(*this, leads, [&] {
        Value* earlier = CreateLShr(CreateAnd(old, (1 << generation_at) - 1), votes_at);
        Value* total = predicate_ ? CreateAdd(earlier, votes) : votes;
        if (predicate_)
          CreateStore(total, outcome_)->setAtomic(AtomicOrdering::Release, block_scope);
        add(CreateSub(getInt32(1 << generation_at), pack(warps_, total)));
        return nullptr;
      });
    });
    return CreateAdd(CreateAnd(old, ~0U << generation_at),
                     CreateShl(CreateZExt(is_late, getInt32Ty()), generation_at));
  }

  void wait_past(Value* generation) {
    const auto poll = [&](IRBuilderBase& frame, Value* unused) {
      frame.SetCurrentDebugLocation(getCurrentDebugLocation());
      Value* ahead = frame.CreateSub(load(frame, counter_), generation);
      return std::pair(unused, frame.CreateICmpSLT(ahead, getInt32(1 << generation_at)));
    };
    ir::emit_do_while(*this, getFalse(), poll, [](Value*) {});
  }

  Op op_;
  Value* counter_;
  Value* outcome_;
  Value* warps_;
  Value* predicate_ = nullptr;
};

// Clears the counters before any thread uses them.
Value* make_table(Function& kernel) {
  Value* table = ir::allocate_block_memory(*kernel.getParent(), table_bytes, "named_barriers");
  IRBuilder<> builder(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  const auto index = [&](ID axis) { return builder.CreateIntrinsic(axis, {}); };
  Value* place = builder.CreateOr({index(nvvm_read_ptx_sreg_tid_x), index(nvvm_read_ptx_sreg_tid_y),
                                   index(nvvm_read_ptx_sreg_tid_z)});
  ir::emit_if(builder, builder.CreateIsNull(place), [&] {
    builder.CreateMemSet(table, builder.getInt8(0), table_bytes / 2, Align(8));
    return nullptr;
  });
  builder.CreateIntrinsic(nvvm_barrier_cta_sync_aligned_all, builder.getInt32(0));
  return table;
}

}  // namespace

void lower_named_barriers(Function& kernel) {
  SmallVector<CallInst*> calls;
  for (Function& function : *kernel.getParent()) {
    for (Instruction& instruction : instructions(function)) {
      if (ir::op_of(instruction) >= Op::named_arrive) calls.push_back(cast<CallInst>(&instruction));
    }
  }
  if (calls.empty()) return;
  Value* table = make_table(kernel);
  for (CallInst* call : calls) {
    if (Value* result = Barrier(*call, table).emit()) call->replaceAllUsesWith(result);
    call->eraseFromParent();
  }
}

}  // namespace lanewise::cpu
