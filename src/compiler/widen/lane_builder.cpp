#include "widen/lane_builder.h"

#include <llvm/Analysis/VectorUtils.h>

#include "ir/control_edits.h"

namespace lanewise::widen {

using namespace llvm;

unsigned field_count(const Type* aggregate) {
  return aggregate->isStructTy() ? aggregate->getStructNumElements()
                                 : aggregate->getArrayNumElements();
}

LaneBuilder::LaneBuilder(Function& thread, const Tile& tile)
    : IRBuilder(thread.getContext()),
      thread(thread),
      tile(tile),
      shapes(tile_shapes(thread, tile)) {}

Type* LaneBuilder::widen(Type* type) const {
  if (auto* record = dyn_cast<StructType>(type)) {
    return StructType::get(
        getContext(), map_to_vector(record->elements(), [&](Type* field) { return widen(field); }));
  }
  if (auto* array = dyn_cast<ArrayType>(type)) {
    return ArrayType::get(widen(array->getElementType()), array->getNumElements());
  }
  return FixedVectorType::get(type, tile.width);
}

Type* LaneBuilder::stored_type(const Value* value) const {
  return is_scalar(value) ? value->getType() : widen(value->getType());
}

void LaneBuilder::define(const Value* value, function_ref<Value*(unsigned)> make) {
  Rows rows;
  for (unsigned row = 0; row < row_count(value); ++row) rows.push_back(make(row));
  define(value, std::move(rows));
}

Value* LaneBuilder::stored(Value* value, unsigned row) const {
  auto found = values_.find(value);
  if (found == values_.end()) return value;
  return found->second[found->second.size() == 1 ? 0 : row];
}

Value* LaneBuilder::splat(Value* scalar) {
  Type* type = scalar->getType();
  if (!type->isAggregateType()) return CreateVectorSplat(tile.width, scalar);
  Value* result = PoisonValue::get(widen(type));
  for (unsigned field = 0; field < field_count(type); ++field) {
    result = CreateInsertValue(result, splat(CreateExtractValue(scalar, field)), field);
  }
  return result;
}

Value* LaneBuilder::offset(Value* base, Value* amount) {
  if (auto* constant = dyn_cast<Constant>(amount); constant && constant->isNullValue()) return base;
  if (base->getType()->isPointerTy()) return CreatePtrAdd(base, amount);
  if (amount->getType()->isVectorTy()) base = splat(base);
  return CreateAdd(base, CreateTrunc(amount, base->getType()));
}

Value* LaneBuilder::vector(Value* value, unsigned row) {
  Value* kept = stored(value, row);
  if (!is_scalar(value)) return kept;
  std::uint64_t step = *shapes.of(value).x.step;
  if (step == 0) return splat(kept);
  auto offsets = map_to_vector(seq(tile.width), [&](unsigned lane) { return lane * step; });
  return offset(kept, ConstantDataVector::get(getContext(), offsets));
}

Value* LaneBuilder::in_lane(Value* value, unsigned row, Value* lane) {
  analysis::Stride stride = shapes.of(value).x;
  if (stride.is_uniform()) return stored(value, row);
  if (stride.exact) {
    return offset(stored(value, row),
                  CreateMul(CreateZExt(lane, getInt64Ty()), getInt64(*stride.step)));
  }
  if (!stride.step || isa<PHINode, CallInst>(value)) {
    return CreateExtractElement(stored(value, row), lane);
  }
  return copy(*cast<Instruction>(value), all_active(),
              [&](Value* in) { return in_lane(in, row, lane); });
}

Instruction* LaneBuilder::copy(const Instruction& instruction, bool lane_is_active,
                               function_ref<Value*(Value*)> operand) {
  Instruction* result = instruction.clone();
  for (Use& use : result->operands()) use.set(operand(use.get()));
  if (!lane_is_active) {
    // Its bits are disjoint only in active lanes, but its shape is that of a sum in all of them.
    if (auto* bitwise = dyn_cast<PossiblyDisjointInst>(result); bitwise && bitwise->isDisjoint()) {
      result = BinaryOperator::CreateAdd(bitwise->getOperand(0), bitwise->getOperand(1));
      bitwise->deleteValue();
    }
    result->dropPoisonGeneratingAnnotations();
    result->dropUBImplyingAttrsAndMetadata();
  }
  return Insert(result);
}

Constant* LaneBuilder::every_lane(bool on) const {
  return ConstantInt::getBool(widen(Type::getInt1Ty(getContext())), on);
}

Value* LaneBuilder::mask_for(const Value* value, unsigned row) {
  return all_active() || row_count(value) == tile.rows ? row_mask(row) : CreateOr(mask);
}

Value* LaneBuilder::if_row_active(unsigned row, function_ref<Value*()> body) {
  if (all_active() || tile.rows == 1) return body();
  Value* result = nullptr;
  return ir::emit_if(
      *this, any(mask[row]), [&] { return result = body(); },
      [&]() -> Value* {
        bool has_value = result && !result->getType()->isVoidTy();
        return has_value ? Constant::getNullValue(result->getType()) : nullptr;
      });
}

Value* LaneBuilder::blend(Value* lanes, Value* chosen, Value* others) {
  if (!chosen->getType()->isAggregateType()) return CreateSelect(lanes, chosen, others);
  Value* result = chosen;
  for (unsigned field = 0; field < field_count(chosen->getType()); ++field) {
    Value* part =
        blend(lanes, CreateExtractValue(chosen, field), CreateExtractValue(others, field));
    result = CreateInsertValue(result, part, field);
  }
  return result;
}

Value* LaneBuilder::reinterpret(Value* vector, Type* element) {
  if (vector->getType()->getScalarType() == element) return vector;
  unsigned bits = GetInsertBlock()->getDataLayout().getTypeSizeInBits(element);
  return CreateBitOrPointerCast(CreateBitOrPointerCast(vector, widen(getIntNTy(bits))),
                                widen(element));
}

Value* LaneBuilder::slice(Value* vector, unsigned first, unsigned count) {
  unsigned size = cast<FixedVectorType>(vector->getType())->getNumElements();
  if (first == 0 && count == size) return vector;
  // Past the end it repeats, so that padding is as harmless as the real lanes.
  auto lanes = map_to_vector(seq(count), [&](unsigned lane) { return int((first + lane) % size); });
  return CreateShuffleVector(vector, lanes);
}

}  // namespace lanewise::widen
