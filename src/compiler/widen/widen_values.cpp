// The vector forms of instructions and calls that only compute.

#include <llvm/Analysis/VectorUtils.h>

#include "widen/lane_builder.h"
#include "widen/lane_ops.h"

namespace lanewise::widen {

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

Value* widen_row(LaneBuilder& builder, Instruction& instruction, unsigned row) {
  auto vector = [&](unsigned index) { return builder.vector(instruction.getOperand(index), row); };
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

Value* holds_everywhere(LaneBuilder& builder, Value* condition) {
  auto rows = map_to_vector(seq(builder.row_count(condition)), [&](unsigned row) {
    return builder.is_scalar(condition) ? builder.in_first_lane(condition, row)
                                        : builder.vector(condition, row);
  });
  Value* all = builder.CreateFreeze(builder.CreateAnd(rows));
  return builder.is_scalar(condition) ? all : builder.all(all);
}

Value* widen_lane_op(LaneBuilder& builder, CallInst& call, unsigned row) {
  if (lane_op(&call) == LaneOp::column) return builder.getInt32(0);
  if (lane_op(&call) == LaneOp::row) return builder.getInt32(row);
  Value* argument = call.getArgOperand(0);
  if (lane_op(&call) == LaneOp::all) return holds_everywhere(builder, argument);
  return builder.is_scalar(&call) ? builder.in_first_lane(argument, row)
                                  : builder.vector(argument, row);
}

}  // namespace

bool LaneBuilder::can_widen(const CallInst& call) const {
  if (lane_op(&call)) return !call.isConvergent();
  return call.doesNotAccessMemory() && (is_scalar(&call) || has_vector_form(*this, call));
}

void LaneBuilder::widen(Instruction& instruction) {
  if (widen_for_target(instruction)) return;
  if (is_scalar(&instruction) && !lane_op(&instruction)) return keep_scalar(*this, instruction);
  define(&instruction, [&](unsigned row) {
    auto* call = dyn_cast<CallInst>(&instruction);
    if (!call) return widen_row(*this, instruction, row);
    return lane_op(call) ? widen_lane_op(*this, *call, row)
                         : call_vector_intrinsic(*this, *call, row);
  });
}

}  // namespace lanewise::widen
