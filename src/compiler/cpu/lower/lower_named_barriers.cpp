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
// A counter holds the threads that have arrived, and above them their votes and the generation.
constexpr unsigned votes_at = 16;
constexpr unsigned generation_at = 32;
// The counters are followed by the votes of each barrier's last generation.
constexpr unsigned table_bytes = 2 * barrier_count * 8;
constexpr SyncScope::ID block_scope = SyncScope::SingleThread;

class Barrier : IRBuilder<> {
 public:
  Barrier(CallInst& call, Op op, Value* count, Value* table) : IRBuilder(&call), op_(op) {
    counter_ = CreateGEP(getInt64Ty(), table, CreateAnd(call.getArgOperand(0), barrier_count - 1));
    outcome_ = CreateConstGEP1_32(getInt64Ty(), counter_, barrier_count);
    count_ = CreateAnd(CreateAdd(count, getInt32(warp_size - 1)), -warp_size);
    count_ = CreateBinaryIntrinsic(umax, count_, getInt32(warp_size));
    if (op >= Op::named_count) predicate_ = call.getArgOperand(call.arg_size() - 1);
  }

  // Returns the result, if it has one.
  Value* emit() {
    CreateIntrinsic(nvvm_bar_warp_sync, {all()});
    Value* leader = CreateBinaryIntrinsic(cttz, ballot(getTrue()), getFalse());
    Value* votes = getInt32(0);
    if (predicate_) {
      votes = CreateUnaryIntrinsic(
          ctpop, ballot(op_ == Op::named_and ? CreateNot(predicate_) : predicate_));
    }
    Value* generation = ir::emit_if(
        *this, CreateICmpEQ(CreateIntrinsic(nvvm_read_ptx_sreg_laneid, {}), leader),
        [&] { return arrive(votes); }, [&] { return getInt32(0); });
    if (op_ == Op::named_arrive) return nullptr;
    wait_past(CreateIntrinsic(nvvm_shfl_sync_idx_i32,
                              {all(), generation, leader, getInt32(warp_size - 1)}));
    if (!predicate_) return nullptr;
    Value* total = load(*this, outcome_, getInt32Ty());
    if (op_ == Op::named_count) return total;
    return op_ == Op::named_and ? CreateIsNull(total) : CreateIsNotNull(total);
  }

 private:
  Value* all() { return getInt32(~0U); }
  Value* ballot(Value* vote) { return CreateIntrinsic(nvvm_vote_ballot_sync, {all(), vote}); }
  Value* field(Value* word, unsigned at) {
    return CreateAnd(CreateTrunc(CreateLShr(word, at), getInt32Ty()), 0xffff);
  }
  Value* pack(Value* threads, Value* votes) {
    return CreateZExt(CreateAdd(threads, CreateShl(votes, votes_at)), getInt64Ty());
  }
  Value* add(Value* amount) {
    return CreateAtomicRMW(AtomicRMWInst::Add, counter_, amount, {}, AtomicOrdering::AcquireRelease,
                           block_scope);
  }
  static Value* load(IRBuilderBase& builder, Value* address, Type* type) {
    LoadInst* value = builder.CreateLoad(type, address);
    value->setAtomic(AtomicOrdering::Acquire, block_scope);
    return value;
  }

  // Returns the generation that the warp belongs to. It may arrive just after the last warp of the
  // one before, and find the counter still full.
  Value* arrive(Value* votes) {
    Value* old = add(pack(getInt32(warp_size), votes));
    Value* arrived = field(old, 0);
    Value* is_last = CreateIsNull(CreateURem(CreateAdd(arrived, getInt32(warp_size)), count_));
    ir::emit_if(*this, is_last, [&] {
      Value* total = predicate_ ? CreateAdd(field(old, votes_at), votes) : votes;
      if (predicate_) CreateStore(total, outcome_)->setAtomic(AtomicOrdering::Release, block_scope);
      add(CreateSub(getInt64(1ULL << generation_at), pack(count_, total)));
      return nullptr;
    });
    return CreateAdd(CreateTrunc(CreateLShr(old, generation_at), getInt32Ty()),
                     CreateUDiv(arrived, count_));
  }

  void wait_past(Value* generation) {
    const auto poll = [&](IRBuilderBase& frame, Value* unused) {
      frame.SetCurrentDebugLocation(getCurrentDebugLocation());
      Value* now = frame.CreateTrunc(
          frame.CreateLShr(load(frame, counter_, getInt64Ty()), generation_at), getInt32Ty());
      return std::pair(unused, frame.CreateICmpSLE(frame.CreateSub(now, generation), getInt32(0)));
    };
    ir::emit_do_while(*this, getFalse(), poll, [](Value*) {});
  }

  Op op_;
  Value* counter_;
  Value* outcome_;
  Value* count_;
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

Op with_count(Op op) {
  if (op == Op::syncthreads_count) return Op::named_count;
  if (op == Op::syncthreads_and) return Op::named_and;
  return op == Op::syncthreads_or ? Op::named_or : Op::named_sync;
}

}  // namespace

bool lower_named_barriers(Function& kernel, const Dim3& block) {
  SmallVector<CallInst*> counted;
  SmallVector<CallInst*> whole;
  for (Function& function : *kernel.getParent()) {
    for (Instruction& instruction : instructions(function)) {
      if (ir::op_of(instruction) >= Op::named_arrive)
        counted.push_back(cast<CallInst>(&instruction));
      if (ir::is_barrier(instruction)) whole.push_back(cast<CallInst>(&instruction));
    }
  }
  if (counted.empty()) return false;
  ConstantInt* everyone =
      IRBuilder<>(kernel.getContext()).getInt32(alignTo(block.volume(), warp_size));
  // One with no count pairs with an arrival of the same number that counts the whole block.
  erase_if(whole, [&](const CallInst* barrier) {
    return none_of(counted, [&](const CallInst* other) {
      return other->getArgOperand(0) == barrier->getArgOperand(0) &&
             other->getArgOperand(1) == everyone;
    });
  });
  Value* table = make_table(kernel);
  const auto lower = [&](CallInst& call, Op op, Value* count) {
    if (Value* result = Barrier(call, op, count, table).emit()) call.replaceAllUsesWith(result);
    call.eraseFromParent();
  };
  for (CallInst* call : counted) lower(*call, ir::op_of(*call), call->getArgOperand(1));
  for (CallInst* call : whole) lower(*call, with_count(ir::op_of(*call)), everyone);
  return true;
}

}  // namespace lanewise::cpu
