// The vector forms of the operations that look across lanes.

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "cpu/vectorize/emit/vector_builder.h"
#include "ir/control_edits.h"
#include "widen/lane_ops.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

Value* join_rows(VectorBuilder& builder, function_ref<Value*(unsigned)> row) {
  return builder.join(map_to_vector(seq(builder.tile.rows), row));
}

// The value in every lane of the tile, with `idle` in the inactive ones.
Value* across_tile(VectorBuilder& builder, Value* value, Value* idle) {
  return join_rows(builder, [&](unsigned row) {
    Value* lanes = builder.vector(value, row);
    if (builder.all_active()) return lanes;
    return builder.CreateSelect(builder.mask[row], lanes, builder.vector(idle, row));
  });
}

// Computes the lane numbers now, if they depend on nothing but constants and the lane itself.
Constant* fold(Value* value, const DataLayout& layout, unsigned depth = 0) {
  auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction) return dyn_cast<Constant>(value);
  if (depth > 12 || instruction->mayReadFromMemory() || isa<PHINode>(instruction)) return nullptr;
  SmallVector<Constant*> operands;
  for (Value* operand : instruction->operands()) {
    operands.push_back(fold(operand, layout, depth + 1));
    if (!operands.back()) return nullptr;
  }
  return ConstantFoldInstOperands(instruction, operands, layout);
}

// Each register of the result is a choice among permutes of the warp's registers.
Value* permute_registers(VectorBuilder& builder, Value* source, Value* lanes) {
  const unsigned step = builder.target.register_bits / 32;
  SmallVector<Value*> parts;
  for (unsigned first = 0; first < builder.tile.width; first += step) {
    Value* indices = builder.slice(lanes, first, step);
    SmallVector<Value*> choices;
    for (unsigned from = 0; from < warp_size; from += step)
      choices.push_back(builder.permute(builder.slice(source, from, step), indices));
    for (unsigned bit = step; bit < warp_size; bit *= 2) {
      Value* is_upper = builder.CreateIsNotNull(builder.CreateAnd(indices, bit));
      for (std::size_t pair = 0; pair < choices.size() / 2; ++pair)
        choices[pair] = builder.CreateSelect(is_upper, choices[2 * pair + 1], choices[2 * pair]);
      choices.resize(choices.size() / 2);
    }
    parts.push_back(choices.front());
  }
  return builder.join(parts);
}

void permute(VectorBuilder& builder, CallInst& call) {
  Type* type = call.getType();
  Value* index = call.getArgOperand(1);
  Value* source = across_tile(builder, call.getArgOperand(0), Constant::getNullValue(type));
  AllocaInst* staged = nullptr;
  builder.define(&call, [&](unsigned row) -> Value* {
    if (builder.is_scalar(&call)) {
      return builder.CreateExtractElement(source, builder.in_first_lane(index, 0));
    }
    Value* lanes = builder.vector(index, row);
    if (Constant* known = fold(lanes, call.getDataLayout()); known && !isa<ConstantExpr>(known)) {
      return builder.CreateShuffleVector(source, PoisonValue::get(source->getType()), known);
    }
    if (builder.can_permute(type))
      return permute_registers(builder, source, builder.CreateFreeze(lanes));
    if (!staged) {
      staged = ir::emit_variable(builder, source->getType());
      builder.CreateStore(source, staged);
    }
    lanes = builder.CreateAnd(builder.CreateFreeze(lanes), warp_size - 1);
    return builder.CreateMaskedGather(builder.widen(type), builder.CreateGEP(type, staged, lanes),
                                      call.getDataLayout().getABITypeAlign(type));
  });
}

Value* reduce(VectorBuilder& builder, CallInst& call) {
  auto id = Intrinsic::ID(cast<ConstantInt>(call.getArgOperand(1))->getZExtValue());
  Value* identity = getReductionIdentity(id, call.getType(), {});
  return builder.CreateUnaryIntrinsic(id, across_tile(builder, call.getArgOperand(0), identity));
}

}  // namespace

void widen_exchange(VectorBuilder& builder, CallInst& call) {
  if (lane_op(&call) == LaneOp::permute) return permute(builder, call);
  builder.define(&call, [&](unsigned) {
    if (lane_op(&call) == LaneOp::reduce) return reduce(builder, call);
    return builder.to_bits(across_tile(builder, call.getArgOperand(0), builder.getFalse()));
  });
}

}  // namespace lanewise::cpu
