#include "widen/warp_ops.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "passes/pipeline.h"
#include "widen/lane_ops.h"

namespace lanewise::lanes {

using namespace llvm;

namespace {

StringRef nvvm_name(const Instruction& instruction) {
  auto* call = dyn_cast<IntrinsicInst>(&instruction);
  StringRef name = call ? call->getCalledFunction()->getName() : "";
  return name.consume_front("llvm.nvvm.") ? name : "";
}

// The semantics are those of the PTX ISA's shfl.sync, vote.sync, match.sync, redux.sync and
// bar.red.
class WarpLowering : IRBuilder<InstSimplifyFolder> {
 public:
  explicit WarpLowering(CallInst& call)
      : IRBuilder(call.getContext(), InstSimplifyFolder(call.getDataLayout())), call_(call) {
    SetInsertPoint(&call);
  }

  // Null if the call stays as it is.
  Value* lower(StringRef name) {
    if (name.consume_front("shfl.sync.")) return shuffle(name.split('.').first);
    if (name.consume_front("vote.")) return vote(name.split('.').first);
    if (name.consume_front("match.")) return name.starts_with("any") ? matches() : match_all();
    if (name.consume_front("redux.sync.")) return reduce(name);
    if (name == "activemask") return ballot(getTrue());
    if (!name.ends_with(".all")) return nullptr;
    if (name.consume_front("barrier.cta.red.")) return reduce_block(name.split('.').first);
    return name == "barrier.cta.sync.all" ? barrier() : nullptr;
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

  Value* shuffle(StringRef mode) {
    Value* lane = emit_index(*this, LaneOp::warp_lane);
    Value* amount = CreateAnd(argument(2), warp_size - 1);
    Value* segment = CreateAnd(CreateLShr(argument(3), 8), warp_size - 1);
    Value* within = CreateXor(segment, warp_size - 1);
    Value* start = CreateAnd(lane, segment);
    Value* limit = CreateOr(start, CreateAnd(argument(3), within));
    Value* source = mode == "up"     ? CreateSub(lane, amount)
                    : mode == "down" ? CreateAdd(lane, amount)
                    : mode == "bfly" ? CreateXor(lane, amount)
                                     : CreateOr(start, CreateAnd(amount, within));
    Value* valid = mode == "up" ? CreateICmpSGE(source, limit) : CreateICmpULE(source, limit);
    Value* result = permute(argument(1), CreateSelect(valid, source, lane));
    return call_.getType()->isStructTy() ? pair(result, valid) : result;
  }

  Value* vote(StringRef mode) {
    if (call_.arg_size() != 2) return nullptr;
    Value* ayes = CreateAnd(ballot(argument(1)), argument(0));
    if (mode == "ballot") return ayes;
    if (mode == "any") return CreateIsNotNull(ayes);
    Value* all = CreateICmpEQ(ayes, members(argument(0)));
    return mode == "all" ? all : CreateOr(all, CreateIsNull(ayes));
  }

  // Folds in the value of each lane of the mask, which may differ from lane to lane.
  Value* fold_members(Value* mask, Value* value, Value* start,
                      function_ref<Value*(Value* total, Value* other, Value* bit)> step) {
    Value* present = members(mask);
    AllocaInst* total = emit_variable(*this, start->getType());
    CreateStore(start, total);
    emit_loop(*this, getInt32(0), getInt32(warp_size), 1, [&](Value* lane) {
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

  Value* reduce(StringRef operation) {
    std::string name = "llvm.vector.reduce.";
    name += operation == "min" || operation == "max" ? "s" + operation.str() : operation.str();
    Intrinsic::ID id = Intrinsic::lookupIntrinsicID(name);
    if (!call_.getType()->isIntegerTy()) return nullptr;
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

  Value* reduce_block(StringRef operation) {
    Value* counter = allocate_block_memory(*call_.getModule(), 4, "votes");
    Value* counted = operation == "and" ? CreateNot(argument(1)) : argument(1);
    CreateStore(getInt32(0), counter);
    barrier();
    CreateAtomicRMW(AtomicRMWInst::Add, counter, CreateZExt(counted, getInt32Ty()), Align(4),
                    AtomicOrdering::Monotonic);
    barrier();
    Value* count = CreateLoad(getInt32Ty(), counter);
    barrier();
    if (operation == "popc") return count;
    return operation == "and" ? CreateIsNull(count) : CreateIsNotNull(count);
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
    replace(*permute,
            emit(builder, LaneOp::shuffle, permute->getType(), {permute->getOperand(0), table}));
  }
  transform::run_pipeline(function, "dce");
  return true;
}

bool is_warp_collective(const Instruction& instruction) {
  StringRef name = nvvm_name(instruction);
  return name.contains(".sync") && !name.starts_with("barrier.");
}

bool is_barrier(const Instruction& instruction) {
  auto* call = dyn_cast<IntrinsicInst>(&instruction);
  return call && call->getIntrinsicID() == Intrinsic::nvvm_barrier_cta_sync_aligned_all;
}

bool is_collective(const Instruction& instruction) {
  return is_barrier(instruction) || needs_lockstep(instruction);
}

void lower_warp_ops(Function& function) {
  SmallVector<CallInst*> calls;
  for (Instruction& instruction : instructions(function)) {
    if (!nvvm_name(instruction).empty()) calls.push_back(cast<CallInst>(&instruction));
  }
  for (CallInst* call : calls) {
    if (Value* lowered = WarpLowering(*call).lower(nvvm_name(*call))) replace(*call, lowered);
  }
  promote_variables(function);
}

}  // namespace lanewise::lanes
