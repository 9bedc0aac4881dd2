#include "cpu/lower/lower_cooperation.h"

#include "abi/cpu.h"
#include "ir/rewrite.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using abi::BarrierOperation;
using abi::WarpOperation;

StringRef nvvm_name(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  StringRef name = call ? call->getCalledFunction()->getName() : "";
  return name.consume_front("llvm.nvvm.") ? name : "";
}

// Only barriers of the whole block; those with a thread count end in ".count".
std::optional<BarrierOperation> barrier_operation(StringRef name) {
  if (!name.consume_front("barrier.cta.") || !name.ends_with(".all")) return {};
  if (name.starts_with("red.and")) return BarrierOperation::all;
  if (name.starts_with("red.or")) return BarrierOperation::any;
  return BarrierOperation::count;
}

std::optional<WarpOperation> warp_operation(StringRef name) {
  using enum WarpOperation;
  return StringSwitch<std::optional<WarpOperation>>(name)
      .Case("bar.warp.sync", sync)
      .StartsWith("shfl.sync.idx.", shuffle_index)
      .StartsWith("shfl.sync.up.", shuffle_up)
      .StartsWith("shfl.sync.down.", shuffle_down)
      .StartsWith("shfl.sync.bfly.", shuffle_xor)
      .Case("vote.all.sync", vote_all)
      .Case("vote.any.sync", vote_any)
      .Case("vote.uni.sync", vote_uniform)
      .Case("vote.ballot.sync", ballot)
      .StartsWith("match.any.sync.", match_any)
      .StartsWith("match.all.sync.", match_all)
      .Case("redux.sync.add", reduce_add)
      .Case("redux.sync.min", reduce_min)
      .Case("redux.sync.max", reduce_max)
      .Case("redux.sync.umin", reduce_unsigned_min)
      .Case("redux.sync.umax", reduce_unsigned_max)
      .Case("redux.sync.and", reduce_and)
      .Case("redux.sync.or", reduce_or)
      .Case("redux.sync.xor", reduce_xor)
      .Default(std::nullopt);
}

Value* to_integer(IRBuilder<>& builder, Value* value, unsigned width) {
  Type* bits = builder.getIntNTy(value->getType()->getScalarSizeInBits());
  return builder.CreateZExt(builder.CreateBitCast(value, bits), builder.getIntNTy(width));
}

Value* unpack_result(IRBuilder<>& builder, Value* packed, Type* type) {
  if (type->isVoidTy()) return packed;
  if (!type->isStructTy()) {
    Value* bits = builder.CreateTrunc(packed, builder.getIntNTy(type->getScalarSizeInBits()));
    return builder.CreateBitCast(bits, type);
  }
  Value* value = unpack_result(builder, packed, type->getStructElementType(0));
  Value* predicate = builder.CreateTrunc(builder.CreateLShr(packed, 32), builder.getInt1Ty());
  Value* pair = builder.CreateInsertValue(PoisonValue::get(type), value, 0);
  return builder.CreateInsertValue(pair, predicate, 1);
}

Value* lower_barrier(IRBuilder<>& builder, CallInst& call, BarrierOperation operation) {
  Value* predicate = call.arg_size() > 1 ? call.getArgOperand(1) : builder.getFalse();
  Value* result = call_runtime(builder, abi::barrier, builder.getInt32Ty(),
                               {builder.getInt32(static_cast<std::uint32_t>(operation)),
                                to_integer(builder, predicate, 32)});
  return unpack_result(builder, result, call.getType());
}

Value* lower_warp_operation(IRBuilder<>& builder, CallInst& call, WarpOperation operation) {
  SmallVector<Value*, 4> operands(call.args());
  operands.resize(4, builder.getInt32(0));
  // Reductions alone take their mask last.
  if (operation >= WarpOperation::reduce_add) std::swap(operands[0], operands[1]);
  Value* result =
      call_runtime(builder, abi::warp_operation, builder.getInt64Ty(),
                   {builder.getInt32(static_cast<std::uint32_t>(operation)), operands[0],
                    to_integer(builder, operands[1], 64), operands[2], operands[3]});
  return unpack_result(builder, result, call.getType());
}

Value* lower(IRBuilder<>& builder, Instruction& instruction) {
  const StringRef name = nvvm_name(instruction);
  if (const auto operation = barrier_operation(name)) {
    return lower_barrier(builder, cast<CallInst>(instruction), *operation);
  }
  if (const auto operation = warp_operation(name)) {
    return lower_warp_operation(builder, cast<CallInst>(instruction), *operation);
  }
  return nullptr;
}

}  // namespace

bool is_cooperation(const Instruction& instruction) {
  const StringRef name = nvvm_name(instruction);
  return barrier_operation(name) || warp_operation(name) || name == "activemask";
}

void lower_cooperation(Module& module) { rewrite_instructions(module, lower); }

}  // namespace lanewise::cpu
