#include "cpu/vectorize/emit/per_lane.h"

#include "ir/control_edits.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

// A row of values on the stack, where single lanes are cheaper to reach than in registers.
class LaneArray {
 public:
  LaneArray(VectorBuilder& builder, Type* type) : builder_(builder), type_(type) {
    if (type->isAggregateType()) {
      for (unsigned field = 0; field < field_count(type); ++field) {
        fields_.emplace_back(builder, ExtractValueInst::getIndexedType(type, field));
      }
      return;
    }
    element_ = type->isIntegerTy() ? builder.getIntNTy(std::max<std::uint64_t>(
                                         8, PowerOf2Ceil(type->getIntegerBitWidth())))
                                   : type;
    memory_ = ir::emit_variable(builder, builder.widen(element_));
    memory_->setAlignment(Align(builder.target.register_bits / 8));
  }

  // With a null lane, these access the whole row.
  void write(Value* lane, Value* value) const {
    for (auto [index, field] : enumerate(fields_)) {
      field.write(lane, builder_.CreateExtractValue(value, index));
    }
    if (!memory_) return;
    builder_.CreateAlignedStore(builder_.CreateZExt(value, typed(lane, element_)), address(lane),
                                alignment(lane));
  }

  Value* read(Value* lane) const {
    if (memory_) {
      // Volatile, so that the optimiser does not turn this back into extracting from registers.
      Value* value =
          builder_.CreateAlignedLoad(typed(lane, element_), address(lane), alignment(lane), lane);
      return builder_.CreateTrunc(value, typed(lane, type_));
    }
    Value* result = PoisonValue::get(typed(lane, type_));
    for (auto [index, field] : enumerate(fields_)) {
      result = builder_.CreateInsertValue(result, field.read(lane), index);
    }
    return result;
  }

 private:
  Type* typed(Value* lane, Type* type) const { return lane ? type : builder_.widen(type); }
  Align alignment(Value* lane) const { return lane ? Align(1) : memory_->getAlign(); }
  Value* address(Value* lane) const {
    return lane ? builder_.CreateInBoundsGEP(element_, memory_, lane) : memory_;
  }

  VectorBuilder& builder_;
  Type* type_;
  Type* element_ = nullptr;
  AllocaInst* memory_ = nullptr;
  std::vector<LaneArray> fields_;
};

bool is_addressing(const Value* value) {
  return isa<ZExtInst, SExtInst, GetElementPtrInst, AddrSpaceCastInst>(value);
}

// Gives one lane's operands. Widening casts and address arithmetic are redone for each lane, where
// they fold into the addressing mode, so only the narrow values beneath them go through the stack.
class LaneOperands {
 public:
  LaneOperands(VectorBuilder& builder, unsigned row, ArrayRef<Value*> operands)
      : builder_(builder), row_(row), operands_(operands) {
    for (Value* operand : operands) stage(operand);
  }

  SmallVector<Value*> in_lane(Value* lane) {
    return map_to_vector(operands_, [&](Value* operand) { return read(operand, lane); });
  }

 private:
  bool is_computed(Value* value) const { return builder_.shapes.of(value).x.step.has_value(); }

  bool is_redone(Value* value) const {
    if (!is_addressing(value)) return false;
    return count_if(cast<User>(value)->operands(), [&](Value* in) { return !is_computed(in); }) ==
           1;
  }

  void stage(Value* value) {
    if (is_computed(value) || staged_.contains(value)) return;
    if (is_redone(value)) {
      for (Value* operand : cast<User>(value)->operands()) stage(operand);
      return;
    }
    LaneArray array(builder_, value->getType());
    array.write(nullptr, builder_.vector(value, row_));
    staged_.try_emplace(value, std::move(array));
  }

  Value* read(Value* value, Value* lane) {
    if (is_computed(value)) return builder_.in_lane(value, row_, lane);
    if (auto found = staged_.find(value); found != staged_.end()) return found->second.read(lane);
    return builder_.copy(*cast<Instruction>(value), true,
                         [&](Value* in) { return read(in, lane); });
  }

  VectorBuilder& builder_;
  unsigned row_;
  ArrayRef<Value*> operands_;
  std::map<Value*, LaneArray> staged_;
};

}  // namespace

void for_each_set_bit(VectorBuilder& builder, Value* lanes, function_ref<void(Value*)> body) {
  Value* bits = builder.to_bits(lanes);
  if (builder.tile.width < 32) bits = builder.CreateZExt(bits, builder.getInt32Ty());
  ir::emit_if(builder, builder.CreateIsNotNull(bits), [&] {
    ir::emit_bit_loop(builder, bits, body);
    return nullptr;
  });
}

Value* for_each_lane(VectorBuilder& builder, unsigned row, Value* lanes, ArrayRef<Value*> operands,
                     Type* result, LaneBody body, bool unroll) {
  LaneOperands inputs(builder, row, operands);
  bool has_result = !result->isVoidTy();
  if (unroll && lanes == builder.every_lane(true) && !result->isAggregateType()) {
    Value* results = has_result ? PoisonValue::get(builder.widen(result)) : nullptr;
    for (unsigned lane = 0; lane < builder.tile.width; ++lane) {
      Value* value = body(inputs.in_lane(builder.getInt32(lane)));
      if (has_result) results = builder.CreateInsertElement(results, value, lane);
    }
    return results;
  }

  std::optional<LaneArray> results;
  if (has_result) results.emplace(builder, result);
  for_each_set_bit(builder, lanes, [&](Value* lane) {
    Value* value = body(inputs.in_lane(lane));
    if (results) results->write(lane, value);
  });
  return results ? results->read(nullptr) : nullptr;
}

void for_each_element(VectorBuilder& builder, ArrayRef<Value*> vectors,
                      function_ref<void(ArrayRef<Value*>)> body) {
  std::vector<LaneArray> arrays;
  for (Value* vector : vectors)
    arrays.emplace_back(builder, vector->getType()->getScalarType()).write(nullptr, vector);
  for (unsigned lane = 0; lane < builder.tile.width; ++lane)
    body(map_to_vector(arrays,
                       [&](const LaneArray& array) { return array.read(builder.getInt32(lane)); }));
}

Value* address_in_lane(VectorBuilder& builder, Value* pointer, unsigned row, Value* lane) {
  if (builder.is_scalar(pointer) || !is_addressing(pointer))
    return builder.in_lane(pointer, row, lane);
  return builder.copy(*cast<Instruction>(pointer), false,
                      [&](Value* in) { return address_in_lane(builder, in, row, lane); });
}

Value* repeat_per_lane(VectorBuilder& builder, Instruction& instruction, unsigned row,
                       Value* lanes) {
  auto body = [&](ArrayRef<Value*> operands) {
    Instruction* copy =
        builder.copy(instruction, true, [&](Value*) { return operands.consume_front(); });
    // A failed assertion never returns, but the code after it must stay for the other lanes.
    if (auto* call = dyn_cast<CallInst>(copy)) call->removeFnAttr(Attribute::NoReturn);
    return copy;
  };
  Type* result = instruction.use_empty() ? builder.getVoidTy() : instruction.getType();
  return for_each_lane(builder, row, lanes, to_vector(instruction.operand_values()), result, body,
                       isa<LoadInst, StoreInst>(instruction) && !builder.job.is_compact);
}

}  // namespace lanewise::cpu
