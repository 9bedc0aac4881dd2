#include "cpu/lower/lower_cooperation.h"

#include "abi/cpu.h"
#include "ir/operations.h"
#include "ir/rewrite.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using ir::Op;

Value* to_integer(IRBuilder<>& builder, Value* value, unsigned width) {
  Type* bits = builder.getIntNTy(value->getType()->getScalarSizeInBits());
  return builder.CreateZExt(builder.CreateBitCast(value, bits), builder.getIntNTy(width));
}

Value* lower_barrier(IRBuilder<>& builder, CallInst& call, Op operation) {
  Value* predicate = call.arg_size() > 1 ? call.getArgOperand(1) : builder.getFalse();
  Value* result = ir::call_runtime(builder, abi::barrier, builder.getInt32Ty(),
                                   {builder.getInt32(static_cast<std::uint32_t>(operation)),
                                    to_integer(builder, predicate, 32)});
  return unpack_result(builder, result, call.getType());
}

Value* lower_warp_operation(IRBuilder<>& builder, CallInst& call, Op) {
  Value* result = ir::call_runtime(builder, abi::warp_operation, builder.getInt64Ty(),
                                   pack_request(builder, call));
  return unpack_result(builder, result, call.getType());
}

Value* lower(IRBuilder<>& builder, Instruction& instruction) {
  const Op op = ir::op_of(instruction);
  if (!is_cooperation(instruction) || op == Op::active_mask) return nullptr;
  const auto lower_call =
      ir::has(instruction, ir::takes_mask) ? lower_warp_operation : lower_barrier;
  return lower_call(builder, cast<CallInst>(instruction), op);
}

}  // namespace

bool is_cooperation(const Instruction& instruction) {
  return ir::op_of(instruction) != Op::other && !ir::has(instruction, ir::special_register);
}

void lower_cooperation(Module& module) { ir::rewrite_instructions(module, lower); }

std::array<Value*, 5> pack_request(IRBuilder<>& builder, CallInst& call) {
  const Op op = ir::op_of(call);
  SmallVector<Value*, 4> operands(call.args());
  operands.resize(4, builder.getInt32(0));
  // Reductions alone take their mask last.
  if (ir::is_reduction(op)) std::swap(operands[0], operands[1]);
  return {builder.getInt32(static_cast<std::uint32_t>(op)), operands[0],
          to_integer(builder, operands[1], 64), operands[2], operands[3]};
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

}  // namespace lanewise::cpu
