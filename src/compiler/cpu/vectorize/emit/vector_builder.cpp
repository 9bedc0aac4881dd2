#include "cpu/vectorize/emit/vector_builder.h"

#include <llvm/Analysis/VectorUtils.h>

#include "cpu/vectorize/emit/per_lane.h"
#include "ir/control_edits.h"
#include "widen/lane_ops.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

// No processor divides vectors of integers, but a quotient of doubles is exact to 32 bits. So is a
// product with a reciprocal that is a little too large.
Value* divide_as_doubles(VectorBuilder& builder, Instruction& division, unsigned row) {
  const unsigned opcode = division.getOpcode();
  const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  const auto to_double = [&](Value* value) {
    return builder.CreateCast(is_signed ? Instruction::SIToFP : Instruction::UIToFP, value,
                              value->getType()->getWithNewType(builder.getDoubleTy()));
  };
  Value* dividend = builder.vector(division.getOperand(0), row);
  Value* divisor = builder.vector(division.getOperand(1), row);
  Value* real = nullptr;
  if (builder.shapes.of(division.getOperand(1)).x.is_uniform()) {
    Value* reciprocal =
        builder.CreateFDiv(ConstantFP::get(builder.getDoubleTy(), 1 + 0x1p-40),
                           to_double(builder.in_first_lane(division.getOperand(1), row)));
    real = builder.CreateFMul(to_double(dividend),
                              builder.CreateVectorSplat(builder.tile.width, reciprocal));
  } else {
    real = builder.CreateFDiv(to_double(dividend), to_double(divisor));
  }
  Value* quotient = builder.CreateCast(is_signed ? Instruction::FPToSI : Instruction::FPToUI, real,
                                       dividend->getType());
  if (opcode == Instruction::SDiv || opcode == Instruction::UDiv) return quotient;
  return builder.CreateSub(dividend, builder.CreateMul(quotient, divisor));
}

// Calls the function once for each register's worth of lanes.
Value* call_vector_function(VectorBuilder& builder, CallInst& call, const VectorFunction& function,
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
  return builder.slice(builder.join(parts), 0, builder.tile.width);
}

void widen_call(VectorBuilder& builder, CallInst& call) {
  if (call.getIntrinsicID() == Intrinsic::nvvm_bar_warp_sync) return;
  if (const auto op = lane_op(&call); op >= LaneOp::pick) {
    if (op != LaneOp::meet) widen_warp_access(builder, call);
    return;
  }
  if (lane_op(&call)) return widen_exchange(builder, call);
  if (calls_own_function(call)) return widen_own_call(builder, call);
  std::optional<VectorFunction> function;
  if (call.doesNotAccessMemory()) {
    function = builder.target.vector_function(call.getCalledOperand()->getName());
  }
  if (!function) builder.remark(call, "this call runs one lane at a time");
  builder.define(&call, [&](unsigned row) {
    if (function) return call_vector_function(builder, call, *function, row);
    return repeat_per_lane(builder, call, row, builder.mask_for(&call, row));
  });
}

}  // namespace

bool VectorBuilder::widen_for_target(Instruction& instruction) {
  if (instruction.isAtomic() && !isa<LoadInst>(instruction)) {
    widen_atomic(*this, instruction);
  } else if (auto* load = dyn_cast<LoadInst>(&instruction)) {
    widen_load(*this, *load);
  } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
    widen_store(*this, *store);
  } else if (lane_op(&instruction) == LaneOp::stack) {
    const std::uint64_t bytes = cast<ConstantInt>(instruction.getOperand(0))->getZExtValue();
    AllocaInst* memory = ir::emit_variable(*this, ArrayType::get(getInt8Ty(), bytes));
    memory->setAlignment(Align(64));
    define(&instruction, Rows{memory});
  } else if (lane_op(&instruction) == LaneOp::leader) {
    define(&instruction, [&](unsigned row) {
      return in_lane(instruction.getOperand(0), row, first_active(row_mask(row)));
    });
  } else if (auto* call = dyn_cast<CallInst>(&instruction); call && !can_widen(*call)) {
    widen_call(*this, *call);
  } else if (instruction.isIntDivRem() && !is_scalar(&instruction) &&
             !isa<Constant>(instruction.getOperand(1)) &&
             instruction.getType()->getIntegerBitWidth() <= 32) {
    define(&instruction, [&](unsigned row) { return divide_as_doubles(*this, instruction, row); });
  } else {
    return false;
  }
  return true;
}

bool VectorBuilder::uses(std::optional<bool> CodeChoices::* choice) {
  if (!(job.asked.*choice).value_or(true)) return false;
  job.made.*choice = true;
  return true;
}

void VectorBuilder::remark(const Instruction& instruction, std::string text) {
  if (!is_fallback && tile.lanes() > 1) job.remark(instruction, std::move(text));
}

bool VectorBuilder::can_permute(Type* element) const {
  return target.permute != Intrinsic::not_intrinsic && element->getPrimitiveSizeInBits() == 32 &&
         tile.width % (target.register_bits / 32) == 0;
}

Value* VectorBuilder::permute(Value* source, Value* indices) {
  Value* words =
      CreateIntrinsic(target.permute, {}, {CreateBitCast(source, indices->getType()), indices});
  return CreateBitCast(words, source->getType());
}

Value* VectorBuilder::join(ArrayRef<Value*> vectors) {
  return vectors.size() == 1 ? vectors.front() : concatenateVectors(*this, vectors);
}

Value* VectorBuilder::to_bits(Value* lanes) {
  return CreateBitCast(lanes, getIntNTy(cast<FixedVectorType>(lanes->getType())->getNumElements()));
}

Value* VectorBuilder::all(Value* lanes) {
  Value* bits = to_bits(lanes);
  return CreateICmpEQ(bits, Constant::getAllOnesValue(bits->getType()));
}

Value* VectorBuilder::first_active(Value* lanes) {
  if (lanes == every_lane(true)) return getInt32(0);
  Value* bits = CreateOr(to_bits(lanes), APInt::getSignMask(tile.width));
  return CreateZExtOrTrunc(CreateBinaryIntrinsic(Intrinsic::cttz, bits, getTrue()), getInt32Ty());
}

}  // namespace lanewise::cpu
