#include "cpu/vectorize/emit/row_access.h"

#include "ir/block_memory.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

std::optional<std::int64_t> known_step(const VectorBuilder& builder, const Value* pointer) {
  analysis::Stride stride = builder.shapes.of(pointer).x;
  if (stride.exact) return stride.step;
  bool is_small = builder.job.facts.small_buffers || ir::is_block_memory(pointer);
  // A row that spans less than the buffer's limit cannot be 2^32 bytes out.
  bool is_short = stride.step && std::abs(*stride.step) < INT32_MAX / builder.tile.width;
  return is_small && is_short ? stride.step : std::nullopt;
}

// The variable of block memory that an address lies in, as a generic pointer.
Constant* shared_variable(Value* pointer) {
  auto* variable = dyn_cast<GlobalVariable>(getUnderlyingObject(pointer));
  if (!variable || !ir::is_block_memory(variable)) return nullptr;
  return ConstantExpr::getPointerBitCastOrAddrSpaceCast(variable, pointer->getType());
}

// From a lane's address or index to the first lane's. Where it can, it goes back in the index,
// which several arrays may share, and which then fits an addressing mode.
Value* count_back(VectorBuilder& builder, Value* value, std::int64_t step, unsigned row,
                  Value* lane) {
  if (auto* address = dyn_cast<GetElementPtrInst>(value);
      address && address->getNumIndices() == 1) {
    const std::int64_t size =
        address->getDataLayout().getTypeAllocSize(address->getSourceElementType());
    Value* base = address->getOperand(0);
    Value* index = address->getOperand(1);
    const auto is_uniform = [&](Value* in) { return builder.shapes.of(in).x.is_uniform(); };
    if (is_uniform(index)) {
      return builder.CreateGEP(address->getSourceElementType(),
                               count_back(builder, base, step, row, lane),
                               builder.in_first_lane(index, row));
    }
    if (is_uniform(base) && index->getType()->isIntegerTy(64) && size != 0 && step % size == 0) {
      return builder.CreateGEP(address->getSourceElementType(), builder.in_first_lane(base, row),
                               count_back(builder, index, step / size, row, lane));
    }
  }
  Value* own = builder.in_lane(value, row, lane);
  Value* back =
      builder.CreateMul(builder.CreateZExt(lane, builder.getInt64Ty()), builder.getInt64(-step));
  return own->getType()->isPointerTy() ? builder.CreatePtrAdd(own, back)
                                       : builder.CreateAdd(own, back);
}

}  // namespace

void emit_prefetch(IRBuilderBase& builder, Value* start, std::int64_t bytes) {
  for (std::int64_t line = 0; line < bytes; line += cache_line) {
    builder.CreateIntrinsic(Intrinsic::prefetch, start->getType(),
                            {builder.CreatePtrAdd(start, builder.getInt64(line)),
                             builder.getInt32(0), builder.getInt32(3), builder.getInt32(1)});
  }
}

Type* accessed_type(Instruction& instruction) {
  auto* store = dyn_cast<StoreInst>(&instruction);
  return store ? store->getValueOperand()->getType() : instruction.getType();
}

Value* accessed_pointer(Instruction& instruction) {
  return instruction.getOperand(isa<StoreInst>(instruction) ? 1 : 0);
}

RowAccess::RowAccess(VectorBuilder& builder, Instruction& instruction)
    : instruction(instruction),
      pointer(accessed_pointer(instruction)),
      type(accessed_type(instruction)),
      size(std::int64_t(instruction.getDataLayout().getTypeStoreSize(type))),
      step(known_step(builder, pointer)),
      builder_(builder) {}

bool RowAccess::is_packed() const {
  return isPowerOf2_64(size) && size <= 8 &&
         std::int64_t(instruction.getDataLayout().getTypeSizeInBits(type)) == 8 * size;
}

Value* RowAccess::start(unsigned row, Value* lanes) const {
  if (Constant* variable = builder_.all_active() ? nullptr : shared_variable(pointer)) {
    // An inactive lane's index may have wrapped, which leaves the low bits right.
    Value* offset = builder_.CreatePtrDiff(builder_.getInt8Ty(),
                                           builder_.in_first_lane(pointer, row), variable);
    return builder_.CreatePtrAdd(
        variable, builder_.CreateTrunc(builder_.CreateFreeze(offset), builder_.getInt32Ty()));
  }
  if (builder_.is_scalar(pointer)) return builder_.in_first_lane(pointer, row);
  // An inactive lane's index may have wrapped, so count back from an active one.
  return count_back(builder_, pointer, *step, row, builder_.first_active(lanes));
}

Value* RowAccess::lowest(unsigned row, Value* lanes) const {
  Value* first = start(row, lanes);
  if (*step > 0) return first;
  return builder_.CreatePtrAdd(first, builder_.getInt64(*step * (builder_.tile.width - 1)));
}

Value* RowAccess::in_memory_order(Value* vector) const {
  return *step > 0 ? vector : builder_.CreateVectorReverse(vector);
}

// Some lane of the tile is active, so all lanes near it lie within the slack of block memory.
bool RowAccess::may_touch_neighbours() const {
  if (builder_.target.has_mask_registers || !ir::is_block_memory(pointer)) return false;
  const std::int64_t row_bytes = (std::abs(*step) + size) * builder_.tile.width;
  if (builder_.tile.rows == 1) return row_bytes <= abi::scratch_slack_bytes;
  const auto down = builder_.shapes.of(pointer).y.step;
  return down && shared_variable(pointer) &&
         std::abs(*down) <= (abi::scratch_slack_bytes - row_bytes) / builder_.tile.rows;
}

bool RowAccess::has_cheap_masked_store() const {
  return may_touch_neighbours() || builder_.target.has_mask_registers;
}

bool RowAccess::supports_masks() const {
  return has_cheap_masked_store() || builder_.target.has_masked_access(size);
}

Instruction* RowAccess::annotate(Instruction* access) const {
  access->copyMetadata(instruction, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
  return access;
}

Value* RowAccess::is_readable(unsigned row, Value* lanes) const {
  constexpr std::int64_t page = 4096;
  // LLVM knows where a variable ends, and might drop a load past that.
  const Value* object = getUnderlyingObject(pointer);
  if (!isa<Argument, LoadInst>(object)) return builder_.all(lanes);
  Value* place = builder_.CreateAnd(
      builder_.CreatePtrToInt(builder_.CreateFreeze(lowest(row, lanes)), builder_.getInt32Ty()),
      page - 1);
  return builder_.CreateAnd(
      builder_.any(lanes),
      builder_.CreateICmpULE(place, builder_.getInt32(page - size * builder_.tile.width)));
}

Value* RowAccess::load_whole(unsigned row, Value* lanes) const {
  return in_memory_order(
      annotate(builder_.CreateAlignedLoad(builder_.widen(type), lowest(row, lanes), Align(1))));
}

Value* RowAccess::load(unsigned row, Value* lanes) const {
  if (lanes == builder_.every_lane(true) || may_touch_neighbours()) return load_whole(row, lanes);
  return in_memory_order(load_some(lowest(row, lanes), in_memory_order(lanes)));
}

Value* RowAccess::load_some(Value* address, Value* chosen) const {
  Type* wide = chosen->getType()->getWithNewType(type);
  return annotate(
      builder_.CreateMaskedLoad(wide, address, Align(1), chosen, Constant::getNullValue(wide)));
}

void RowAccess::store(unsigned row, Value* lanes, Value* values) const {
  Value* address = lowest(row, lanes);
  values = in_memory_order(values);
  if (lanes == builder_.every_lane(true)) {
    annotate(builder_.CreateAlignedStore(values, address, Align(1)));
  } else {
    store_some(address, in_memory_order(lanes), values);
  }
}

void RowAccess::store_some(Value* address, Value* chosen, Value* values) const {
  if (!may_touch_neighbours()) {
    annotate(builder_.CreateMaskedStore(values, address, Align(1), chosen));
    return;
  }
  // Volatile, because the inactive lanes may lie in another variable than LLVM believes.
  Value* before = builder_.CreateAlignedLoad(values->getType(), address, Align(1), true);
  builder_.CreateAlignedStore(builder_.CreateSelect(chosen, values, before), address, Align(1),
                              true);
}

}  // namespace lanewise::cpu
