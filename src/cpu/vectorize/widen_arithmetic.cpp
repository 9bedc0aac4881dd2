// The vector forms of instructions and calls that only compute.

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

#include "cpu/vectorize/lane_builder.h"
#include "cpu/vectorize/per_lane.h"

namespace lanewise::cpu {

using namespace llvm;

namespace {

void keep_scalar(LaneBuilder& builder, Instruction& instruction) {
  bool is_uniform = all_of(instruction.operands(),
                           [&](Value* operand) { return builder.shapes.of(operand).is_uniform(); });
  builder.define(&instruction, [&](unsigned row) {
    return builder.copy(instruction, is_uniform || builder.all_active(),
                        [&](Value* operand) { return builder.in_first_lane(operand, row); });
  });
}

// No processor divides vectors of integers, but a quotient of doubles is exact to 32 bits.
Value* divide_as_doubles(LaneBuilder& builder, unsigned opcode, Value* dividend, Value* divisor) {
  bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  auto to_double = [&](Value* value) {
    return builder.CreateCast(is_signed ? Instruction::SIToFP : Instruction::UIToFP, value,
                              builder.widen(builder.getDoubleTy()));
  };
  Value* quotient = builder.CreateCast(is_signed ? Instruction::FPToSI : Instruction::FPToUI,
                                       builder.CreateFDiv(to_double(dividend), to_double(divisor)),
                                       dividend->getType());
  if (opcode == Instruction::SDiv || opcode == Instruction::UDiv) return quotient;
  return builder.CreateSub(dividend, builder.CreateMul(quotient, divisor));
}

Value* widen_row(LaneBuilder& builder, Instruction& instruction, unsigned row) {
  auto vector = [&](unsigned index) { return builder.vector(instruction.getOperand(index), row); };
  if (instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1)) &&
      instruction.getType()->getIntegerBitWidth() <= 32) {
    return divide_as_doubles(builder, instruction.getOpcode(), vector(0), vector(1));
  }
  if (auto* select = dyn_cast<SelectInst>(&instruction)) {
    Value* condition = select->getCondition();
    return builder.blend(
        builder.is_scalar(condition) ? builder.in_first_lane(condition, row) : vector(0), vector(1),
        vector(2));
  }
  bool is_address = isa<GetElementPtrInst>(instruction);
  Instruction* result = builder.copy(instruction, builder.all_active(), [&](Value* operand) {
    bool stays_scalar = is_address && builder.shapes.of(operand).x.is_uniform();
    return stays_scalar ? builder.in_first_lane(operand, row) : builder.vector(operand, row);
  });
  result->mutateType(builder.widen(instruction.getType()));
  return result;
}

bool has_vector_form(const LaneBuilder& builder, const CallInst& call) {
  Intrinsic::ID id = call.getIntrinsicID();
  return isTriviallyScalarizable(id, nullptr) && all_of(call.args(), [&](const Use& argument) {
           return !isVectorIntrinsicWithScalarOpAtArg(id, argument.getOperandNo(), nullptr) ||
                  builder.shapes.of(argument).x.is_uniform();
         });
}

Value* call_vector_intrinsic(LaneBuilder& builder, CallInst& call, unsigned row) {
  Intrinsic::ID id = call.getIntrinsicID();
  auto arguments = map_to_vector(call.args(), [&](Use& argument) {
    return isVectorIntrinsicWithScalarOpAtArg(id, argument.getOperandNo(), nullptr)
               ? builder.in_first_lane(argument, row)
               : builder.vector(argument, row);
  });
  return builder.CreateIntrinsic(builder.widen(call.getType()), id, arguments);
}

// Calls the function once for each register's worth of lanes.
Value* call_vector_function(LaneBuilder& builder, CallInst& call, const VectorFunction& function,
                            unsigned row) {
  auto narrow = [&](const Value* value) -> Type* {
    return FixedVectorType::get(value->getType(), function.lanes);
  };
  auto* type = FunctionType::get(narrow(&call), map_to_vector(call.args(), narrow), false);
  auto* callee =
      cast<Function>(call.getModule()->getOrInsertFunction(function.name, type).getCallee());
  callee->setDoesNotAccessMemory();
  callee->setDoesNotThrow();
  callee->setWillReturn();

  auto whole = map_to_vector(call.args(), [&](Value* in) { return builder.vector(in, row); });
  SmallVector<Value*> parts;
  for (unsigned first = 0; first < builder.tile.width; first += function.lanes) {
    parts.push_back(builder.CreateCall(callee, map_to_vector(whole, [&](Value* argument) {
                                         return builder.slice(argument, first, function.lanes);
                                       })));
  }
  Value* joined = parts.size() == 1 ? parts.front() : concatenateVectors(builder, parts);
  return builder.slice(joined, 0, builder.tile.width);
}

}  // namespace

void widen_arithmetic(LaneBuilder& builder, Instruction& instruction) {
  if (builder.is_scalar(&instruction)) return keep_scalar(builder, instruction);
  builder.define(&instruction, [&](unsigned row) { return widen_row(builder, instruction, row); });
}

void widen_call(LaneBuilder& builder, CallInst& call) {
  if (call.getIntrinsicID() == Intrinsic::nvvm_bar_warp_sync) return;
  if (call.doesNotAccessMemory() && builder.is_scalar(&call)) return keep_scalar(builder, call);
  std::optional<VectorFunction> function;
  if (call.doesNotAccessMemory()) {
    function = builder.target.vector_function(call.getCalledOperand()->getName());
  }
  builder.define(&call, [&](unsigned row) {
    if (has_vector_form(builder, call)) return call_vector_intrinsic(builder, call, row);
    if (function) return call_vector_function(builder, call, *function, row);
    return repeat_per_lane(builder, call, row, builder.mask_for(&call, row));
  });
}

}  // namespace lanewise::cpu
