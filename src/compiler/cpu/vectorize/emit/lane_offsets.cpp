#include "cpu/vectorize/emit/lane_offsets.h"

#include <llvm/Analysis/VectorUtils.h>

#include "cpu/vectorize/emit/per_lane.h"
#include "ir/block_memory.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

// The low 32 bits of an address or an index, less some part that all the row's lanes share.
Value* varying_bits(VectorBuilder& builder, Value* value, unsigned row) {
  Type* words = builder.widen(builder.getInt32Ty());
  if (builder.shapes.of(value).x.is_uniform()) return Constant::getNullValue(words);
  SmallMapVector<Value*, APInt, 4> indices;
  APInt constant(64, 0);
  auto* address = dyn_cast<GEPOperator>(value);
  if (!address || !address->collectOffset(builder.thread.getDataLayout(), 64, indices, constant)) {
    Value* whole = builder.vector(value, row);
    return value->getType()->isPointerTy() ? builder.CreatePtrToInt(whole, words)
                                           : builder.CreateSExtOrTrunc(whole, words);
  }
  Value* sum = varying_bits(builder, address->getPointerOperand(), row);
  for (const auto& [index, scale] : indices) {
    sum = builder.CreateAdd(sum, builder.CreateMul(varying_bits(builder, index, row),
                                                   ConstantInt::get(words, scale.trunc(32))));
  }
  return sum;
}

}  // namespace

bool is_index_arithmetic(const Value* index, const analysis::Shapes& shapes) {
  constexpr std::size_t most_values = 48;
  SmallSetVector<const Value*, 16> sources;
  sources.insert(index);
  for (std::size_t next = 0; next < sources.size(); ++next) {
    if (shapes.of(sources[next]).x.step) continue;
    const auto* source = dyn_cast<Instruction>(sources[next]);
    if (!source || sources.size() > most_values || !source->getType()->isIntegerTy()) return false;
    if (const auto* call = dyn_cast<IntrinsicInst>(source)) {
      sources.insert_range(call->args());
    } else if (isa<BinaryOperator, CastInst, FreezeInst, ICmpInst, SelectInst, PHINode>(source)) {
      // As in `a[i * n]`, where each thread has a row.
      const bool spreads = source->getOpcode() == Instruction::Mul &&
                           any_of(source->operands(), [&](const Value* factor) {
                             return shapes.of(factor).x.step.value_or(0) != 0;
                           });
      if (spreads) return false;
      sources.insert_range(source->operand_values());
    } else {
      return false;
    }
  }
  return true;
}

bool may_form_runs(Instruction& access, const analysis::Shapes& shapes, AddressSums& sums) {
  Value* pointer = accessed_pointer(access);
  if (shapes.of(pointer).x.step) return false;
  const std::uint64_t size = access.getDataLayout().getTypeStoreSize(accessed_type(access));
  const auto terms = varying_terms(sums.of(pointer), shapes);
  return any_of(make_second_range(terms), [&](std::uint64_t scale) { return scale == size; }) &&
         all_of(terms,
                [&](const auto& term) { return is_index_arithmetic(term.first.first, shapes); });
}

bool LaneOffsets::applies(VectorBuilder& builder, const RowAccess& access) {
  return (builder.job.facts.small_buffers || ir::is_block_memory(access.pointer)) &&
         builder.tile.width > 1 && !access.step &&
         all_of(varying_terms(builder.sums.of(access.pointer), builder.shapes),
                [](const auto& term) {
                  Type* type = term.first.first->getType();
                  return type->isIntegerTy() && type->getIntegerBitWidth() <= 32;
                });
}

LaneOffsets::LaneOffsets(VectorBuilder& builder, const RowAccess& access, unsigned row,
                         Value* lanes)
    : builder_(builder), access_(access), lanes_(lanes) {
  Value* leading_lane = builder.first_active(lanes);
  Value* bytes = builder.CreateFreeze(varying_bits(builder, access.pointer, row));
  offsets_ = builder.CreateSub(
      bytes, builder.CreateVectorSplat(builder.tile.width,
                                       builder.CreateExtractElement(bytes, leading_lane)));
  leader_ = builder.CreateFreeze(address_in_lane(builder, access.pointer, row, leading_lane));
}

Value* LaneOffsets::pointers() const { return builder_.CreatePtrAdd(leader_, offsets_); }

unsigned LaneOffsets::run_lanes() const {
  return std::min(builder_.tile.width, builder_.target.register_bits / 32);
}

// An idle run gets the leader's address, because even a masked access to no page is very slow.
Value* LaneOffsets::start_of_run(unsigned first) const {
  Value* offset =
      builder_.CreateSelect(builder_.any(builder_.slice(lanes_, first, run_lanes())),
                            builder_.CreateExtractElement(offsets_, first), builder_.getInt32(0));
  return builder_.CreatePtrAdd(leader_, offset);
}

Value* LaneOffsets::are_runs() const {
  SmallVector<int> starts;
  SmallVector<std::uint32_t> distances;
  for (unsigned lane = 0; lane < builder_.tile.width; ++lane) {
    starts.push_back(int(lane - lane % run_lanes()));
    distances.push_back(lane % run_lanes() * access_.size);
  }
  Value* expected = builder_.CreateAdd(builder_.CreateShuffleVector(offsets_, starts),
                                       ConstantDataVector::get(builder_.getContext(), distances));
  return builder_.CreateNot(
      builder_.any(builder_.CreateAnd(builder_.CreateICmpNE(offsets_, expected), lanes_)));
}

Value* LaneOffsets::load_runs() const {
  SmallVector<Value*> runs;
  for (unsigned first = 0; first < builder_.tile.width; first += run_lanes())
    runs.push_back(
        access_.load_some(start_of_run(first), builder_.slice(lanes_, first, run_lanes())));
  return builder_.join(runs);
}

void LaneOffsets::store_runs(Value* values) const {
  for (unsigned first = 0; first < builder_.tile.width; first += run_lanes()) {
    access_.annotate(builder_.CreateMaskedStore(builder_.slice(values, first, run_lanes()),
                                                start_of_run(first), Align(1),
                                                builder_.slice(lanes_, first, run_lanes())));
  }
}

// Each lane's offset from a place before the leader's that is aligned as a window is.
Value* LaneOffsets::places() const {
  Value* misalignment = builder_.CreateAnd(builder_.CreatePtrToInt(leader_, builder_.getInt32Ty()),
                                           window_bytes() - 1);
  return builder_.CreateAdd(offsets_,
                            builder_.CreateVectorSplat(builder_.tile.width, misalignment));
}

Value* LaneOffsets::are_in_windows() const {
  const auto starts = map_to_vector(seq(builder_.tile.width),
                                    [&](unsigned lane) { return int(lane - lane % run_lanes()); });
  Value* all = places();
  Value* apart = builder_.CreateXor(all, builder_.CreateShuffleVector(all, starts));
  return builder_.CreateNot(
      builder_.any(builder_.CreateIsNotNull(builder_.CreateAnd(apart, -window_bytes()))));
}

Value* LaneOffsets::load_windows() const {
  Value* all = places();
  Type* type = FixedVectorType::get(access_.type, run_lanes());
  SmallVector<Value*> runs;
  for (unsigned first = 0; first < builder_.tile.width; first += run_lanes()) {
    Value* window = builder_.CreateIntrinsic(
        Intrinsic::ptrmask, {leader_->getType(), builder_.getInt64Ty()},
        {builder_.CreatePtrAdd(leader_, builder_.CreateExtractElement(offsets_, first)),
         builder_.getInt64(-window_bytes())});
    Value* indices = builder_.CreateLShr(builder_.slice(all, first, run_lanes()), 2);
    const auto half = [&](unsigned which) {
      Value* address = builder_.CreateConstGEP1_32(type, window, which);
      return builder_.permute(access_.annotate(builder_.CreateAlignedLoad(type, address, Align(1))),
                              indices);
    };
    Value* is_upper = builder_.CreateIsNotNull(builder_.CreateAnd(indices, run_lanes()));
    Value* lower = half(0);
    runs.push_back(builder_.CreateSelect(is_upper, half(1), lower));
  }
  return builder_.join(runs);
}

// The idle lanes repeat the last active one's store, so it still comes last.
void LaneOffsets::store_in_every_lane(Value* values) const {
  const unsigned width = builder_.tile.width;
  // LLVM may hoist this to where no lane is active, and then reads the stack at the number.
  Value* zeros = builder_.CreateBinaryIntrinsic(
      Intrinsic::ctlz, builder_.CreateOr(builder_.to_bits(lanes_), 1), builder_.getTrue());
  Value* last = builder_.CreateSub(builder_.getInt32(width - 1),
                                   builder_.CreateZExtOrTrunc(zeros, builder_.getInt32Ty()));
  const auto filled = [&](Value* vector) {
    return builder_.blend(
        lanes_, vector,
        builder_.CreateVectorSplat(width, builder_.CreateExtractElement(vector, last)));
  };
  for_each_element(builder_, {filled(offsets_), filled(values)}, [&](ArrayRef<Value*> in) {
    access_.annotate(
        builder_.CreateAlignedStore(in[1], builder_.CreatePtrAdd(leader_, in[0]), Align(1)));
  });
}

void for_each_safe_address(VectorBuilder& builder, const RowAccess& access, unsigned row,
                           function_ref<void(Value*)> body) {
  Value* lanes = builder.mask_for(&access.instruction, row);
  if (!LaneOffsets::applies(builder, access)) {
    Value* leader = address_in_lane(builder, access.pointer, row, builder.first_active(lanes));
    return for_each_element(builder,
                            builder.blend(lanes, builder.vector(access.pointer, row),
                                          builder.CreateVectorSplat(builder.tile.width, leader)),
                            [&](ArrayRef<Value*> address) { body(address[0]); });
  }
  const LaneOffsets split(builder, access, row, lanes);
  Value* none = Constant::getNullValue(split.offsets()->getType());
  for_each_element(
      builder, builder.blend(lanes, split.offsets(), none),
      [&](ArrayRef<Value*> offset) { body(builder.CreatePtrAdd(split.leader(), offset[0])); });
}

}  // namespace lanewise::cpu
