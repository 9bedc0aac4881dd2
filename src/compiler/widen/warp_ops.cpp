#include "widen/warp_ops.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "passes/pipeline.h"
#include "widen/lane_ops.h"

namespace lanewise::widen {

using namespace llvm;

namespace {

using ir::Op;

// The semantics are those of the PTX ISA's shfl.sync, vote.sync, match.sync, redux.sync and
// bar.red.
class WarpLowering : IRBuilder<InstSimplifyFolder> {
 public:
  explicit WarpLowering(CallInst& call)
      : IRBuilder(call.getContext(), InstSimplifyFolder(call.getDataLayout())), call_(call) {
    SetInsertPoint(&call);
  }

  // Null if the call stays as it is.
  Value* lower(Op op) {
    if (ir::is_shuffle(op)) return shuffle(op);
    if (ir::is_reduction(op)) return reduce(op);
    if (op >= Op::vote_all && op <= Op::ballot) return vote(op);
    if (op == Op::match_any) return matches();
    if (op == Op::match_all) return match_all();
    if (op == Op::active_mask) return ballot(getTrue());
    return op == Op::unaligned_syncthreads ? barrier() : nullptr;
  }

  Value* sum_over_block(Value* vote) {
    Value* counter = ir::allocate_block_memory(*call_.getModule(), 4, "votes");
    CreateStore(getInt32(0), counter);
    barrier();
    CreateAtomicRMW(AtomicRMWInst::Add, counter, vote, Align(4), AtomicOrdering::Monotonic);
    barrier();
    Value* count = CreateLoad(getInt32Ty(), counter);
    barrier();
    return count;
  }

 private:
  Value* argument(unsigned index) const { return call_.getArgOperand(index); }
  Value* ballot(Value* condition) { return emit(*this, LaneOp::ballot, getInt32Ty(), condition); }
  Value* members(Value* mask) { return CreateAnd(ballot(getTrue()), mask); }
  Value* permute(Value* value, Value* lane) {
    return emit(*this, LaneOp::permute, value->getType(), {value, lane});
  }
  Value* pair(Value* first, Value* second) {
    return CreateInsertValue(CreateInsertValue(PoisonValue::get(call_.getType()), first, 0), second,
                             1);
  }

  Value* shuffle(Op op) {
    Value* lane = emit_index(*this, LaneOp::warp_lane);
    Value* amount = CreateAnd(argument(2), warp_size - 1);
    Value* segment = CreateAnd(CreateLShr(argument(3), 8), warp_size - 1);
    Value* within = CreateXor(segment, warp_size - 1);
    Value* start = CreateAnd(lane, segment);
    Value* limit = CreateOr(start, CreateAnd(argument(3), within));
    Value* source = op == Op::shuffle_up     ? CreateSub(lane, amount)
                    : op == Op::shuffle_down ? CreateAdd(lane, amount)
                    : op == Op::shuffle_xor  ? CreateXor(lane, amount)
                                             : CreateOr(start, CreateAnd(amount, within));
    Value* valid =
        op == Op::shuffle_up ? CreateICmpSGE(source, limit) : CreateICmpULE(source, limit);
    Value* result = permute(argument(1), CreateSelect(valid, source, lane));
    return call_.getType()->isStructTy() ? pair(result, valid) : result;
  }

  Value* vote(Op op) {
    Value* ayes = CreateAnd(ballot(argument(1)), argument(0));
    if (op == Op::ballot) return ayes;
    if (op == Op::vote_any) return CreateIsNotNull(ayes);
    Value* all = CreateICmpEQ(ayes, members(argument(0)));
    return op == Op::vote_all ? all : CreateOr(all, CreateIsNull(ayes));
  }

  // Folds in the value of each lane of the mask, which may differ from lane to lane.
  Value* fold_members(Value* mask, Value* value, Value* start,
                      function_ref<Value*(Value* total, Value* other, Value* bit)> step) {
    Value* present = members(mask);
    AllocaInst* total = ir::emit_variable(*this, start->getType());
    CreateStore(start, total);
    ir::emit_loop(*this, getInt32(0), getInt32(warp_size), 1, [&](Value* lane) {
      Value* bit = CreateShl(getInt32(1), lane);
      Value* before = CreateLoad(start->getType(), total);
      Value* after = step(before, permute(value, lane), bit);
      CreateStore(CreateSelect(CreateIsNull(CreateAnd(present, bit)), before, after), total);
    });
    return CreateLoad(start->getType(), total);
  }

  Value* matches() {
    return fold_members(
        argument(0), argument(1), getInt32(0), [&](Value* total, Value* other, Value* bit) {
          return CreateSelect(CreateICmpEQ(other, argument(1)), CreateOr(total, bit), total);
        });
  }

  Value* match_all() {
    Value* equal = matches();
    Value* same = CreateICmpEQ(equal, members(argument(0)));
    return pair(CreateSelect(same, argument(0), getInt32(0)), same);
  }

  Value* reduce(Op op) {
    using namespace Intrinsic;
    constexpr std::array<ID, 8> reductions{
        vector_reduce_add,  vector_reduce_smin, vector_reduce_smax, vector_reduce_umin,
        vector_reduce_umax, vector_reduce_and,  vector_reduce_or,   vector_reduce_xor};
    const ID id = reductions[static_cast<int>(op) - static_cast<int>(Op::reduce_add)];
    // With one mask for all, every lane that is here is a member.
    if (isa<Constant>(argument(1))) {
      return emit(*this, LaneOp::reduce, call_.getType(), {argument(0), getInt32(id)});
    }
    return fold_members(argument(1), argument(0), getReductionIdentity(id, call_.getType(), {}),
                        [&](Value* total, Value* other, Value*) -> Value* {
                          unsigned opcode = getArithmeticReductionInstruction(id);
                          if (opcode == Instruction::ICmp) {
                            return CreateBinaryIntrinsic(getMinMaxReductionIntrinsicOp(id), total,
                                                         other);
                          }
                          return CreateBinOp(Instruction::BinaryOps(opcode), total, other);
                        });
  }

  Value* barrier() {
    return CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {}, getInt32(0));
  }

  CallInst& call_;
};

Constant* evaluate_in_lane(Value* value, unsigned lane) {
  auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction) return dyn_cast<Constant>(value);
  if (lane_op(value) == LaneOp::warp_lane) return ConstantInt::get(value->getType(), lane);
  if (!isa<BinaryOperator, ICmpInst, SelectInst>(value)) return nullptr;
  SmallVector<Constant*, 3> operands;
  for (Value* operand : instruction->operands()) {
    if (!operands.emplace_back(evaluate_in_lane(operand, lane))) return nullptr;
  }
  return ConstantFoldInstOperands(instruction, operands, instruction->getDataLayout());
}

}  // namespace

bool tabulate_shuffles(Function& function) {
  for (Instruction* permute : to_vector(make_pointer_range(instructions(function)))) {
    if (lane_op(permute) != LaneOp::permute) continue;
    std::array<std::uint8_t, warp_size> sources{};
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      auto* source = dyn_cast_or_null<ConstantInt>(evaluate_in_lane(permute->getOperand(1), lane));
      if (!source) return false;
      sources[lane] = source->getZExtValue();
    }
    IRBuilder<> builder(permute);
    Value* table = ConstantDataArray::get(function.getContext(), sources);
    ir::replace(*permute, emit(builder, LaneOp::shuffle, permute->getType(),
                               {permute->getOperand(0), table}));
  }
  passes::run_pipeline(function, "dce");
  return true;
}

bool is_collective(const Instruction& instruction) {
  return ir::is_syncthreads(instruction) || needs_lockstep(instruction);
}

void lower_voting_barrier(CallInst& barrier, function_ref<Value*(Value*)> sum_over_block) {
  IRBuilder<> builder(&barrier);
  const Op op = ir::op_of(barrier);
  Value* vote = barrier.getArgOperand(1);
  if (op == Op::syncthreads_and) vote = builder.CreateNot(vote);
  Value* result = sum_over_block(builder.CreateZExt(vote, builder.getInt32Ty()));
  if (op == Op::syncthreads_and) result = builder.CreateIsNull(result);
  if (op == Op::syncthreads_or) result = builder.CreateIsNotNull(result);
  ir::replace(barrier, result);
}

void lower_warp_ops(Function& function) {
  SmallVector<CallInst*> calls;
  for (Instruction& instruction : instructions(function)) {
    if (ir::op_of(instruction) != Op::other) calls.push_back(cast<CallInst>(&instruction));
  }
  for (CallInst* call : calls) {
    if (ir::is_barrier(*call) && !call->getType()->isVoidTy()) {
      lower_voting_barrier(*call,
                           [&](Value* vote) { return WarpLowering(*call).sum_over_block(vote); });
    } else if (Value* lowered = WarpLowering(*call).lower(ir::op_of(*call))) {
      ir::replace(*call, lowered);
    }
  }
  ir::promote_variables(function);
}

}  // namespace lanewise::widen
