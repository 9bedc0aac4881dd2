#include "cuda/coarsen/coarse_builder.h"

#include <llvm/Analysis/Utils/Local.h>

#include "ir/control_edits.h"
#include "ir/operations.h"
#include "passes/slow_choices.h"
#include "widen/hoist.h"
#include "widen/lane_ops.h"
#include "widen/warp_ops.h"

namespace lanewise::cuda {

using namespace widen;
using namespace llvm;

namespace {

// The value's low bits in a row's first lane, if the special register `one` is 1 and all else that
// is unknown is zero.
std::uint64_t likely_low_bits(const Value* value, Intrinsic::ID one = Intrinsic::not_intrinsic,
                              unsigned depth = 0) {
  if (auto* read = dyn_cast<IntrinsicInst>(value)) return read->getIntrinsicID() == one;
  if (auto* constant = dyn_cast<ConstantInt>(value)) return constant->getValue().getRawData()[0];
  auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction || depth > 16) return 0;
  auto operand = [&](unsigned index) {
    return likely_low_bits(instruction->getOperand(index), one, depth + 1);
  };
  if (auto* address = dyn_cast<GEPOperator>(value)) {
    SmallMapVector<Value*, APInt, 4> terms;
    const DataLayout& layout = instruction->getDataLayout();
    APInt offset(layout.getIndexTypeSizeInBits(value->getType()), 0);
    if (!address->collectOffset(layout, offset.getBitWidth(), terms, offset)) return 0;
    std::uint64_t sum = operand(0) + offset.getZExtValue();
    for (const auto& [index, scale] : terms)
      sum += likely_low_bits(index, one, depth + 1) * scale.getZExtValue();
    return sum;
  }
  if (isa<CastInst, FreezeInst>(value) || (lane_op(value) && instruction->getNumOperands() > 1))
    return operand(0);
  switch (instruction->getOpcode()) {
    case Instruction::Add:
    case Instruction::Or:
      return operand(0) + operand(1);
    case Instruction::Sub:
      return operand(0) - operand(1);
    case Instruction::Mul:
      return operand(0) * operand(1);
    case Instruction::Shl:
      return operand(0) << (operand(1) & 63);
    case Instruction::Xor:
      return operand(0) ^ operand(1);
    case Instruction::URem:
      return operand(0);
    case Instruction::And:
      return operand(0) & (isa<Constant>(instruction->getOperand(1)) ? operand(1) : ~0ULL);
    default:
      return 0;
  }
}

// The low bits of an address, as integer arithmetic that LLVM can fold.
Value* low_bits(IRBuilderBase& builder, Value* pointer, const DataLayout& layout) {
  if (auto* step = dyn_cast<GEPOperator>(pointer)) {
    Value* offset =
        builder.CreateTrunc(emitGEPOffset(&builder, layout, step, true), builder.getInt32Ty());
    return builder.CreateAdd(low_bits(builder, step->getPointerOperand(), layout), offset);
  }
  if (pointer->stripPointerCasts()->getPointerAlignment(layout) >= widest_access)
    return builder.getInt32(0);
  return builder.CreatePtrToInt(pointer, builder.getInt32Ty());
}

// A row's accesses through an address that is known to be aligned.
struct WideAccess {
  std::int64_t step, chunk, rest;

  static std::optional<WideAccess> through(Value* pointer, const analysis::Shapes& shapes) {
    if (lane_op(pointer) != LaneOp::aligned) return std::nullopt;
    auto number = [&](unsigned index) {
      return cast<ConstantInt>(cast<CallInst>(pointer)->getArgOperand(index))->getSExtValue();
    };
    return WideAccess{*shapes.of(pointer).x.step, number(1), number(2)};
  }
};

}  // namespace

std::int64_t row_alignment(const Value* pointer) {
  std::uint64_t bits = widest_access;
  for (const Intrinsic::ID index : outer_indices)
    bits |= likely_low_bits(pointer, index) - likely_low_bits(pointer);
  return std::int64_t{1} << std::countr_zero(bits);
}

void mark_addresses(Function& function) {
  for (Instruction& access : instructions(function)) {
    if (!isa<LoadInst, StoreInst>(access) || access.isAtomic() ||
        access.hasMetadata(table_load_mark))
      continue;
    const std::uint64_t bits = getLoadStoreType(&access)->getPrimitiveSizeInBits();
    if (bits < 8 || bits > 64 || !isPowerOf2_64(bits) || getLoadStoreAlignment(&access) < bits / 8)
      continue;
    Use& pointer = access.getOperandUse(isa<StoreInst>(access) ? 1 : 0);
    IRBuilder<> builder(&access);
    pointer.set(emit(builder, LaneOp::address, pointer->getType(), pointer.get()));
  }
}

std::optional<Assumption> assume_alignment(Instruction& instruction, const analysis::Shapes& shapes,
                                           unsigned factor) {
  if (lane_op(&instruction) != LaneOp::address || instruction.use_empty()) return std::nullopt;
  Value* pointer = instruction.getOperand(0);
  const analysis::Stride stride = shapes.of(pointer).x;
  const std::int64_t size = getLoadStoreType(instruction.user_back())->getPrimitiveSizeInBits() / 8;
  if (!stride.exact || *stride.step < size || *stride.step > widest_access ||
      *stride.step % size != 0)
    return std::nullopt;
  const std::int64_t alignment = row_alignment(pointer);
  if (alignment <= size) return std::nullopt;
  const std::uint64_t chunk =
      1U << std::countr_zero(std::uint64_t(*stride.step * factor | alignment));
  const std::uint64_t rest = likely_low_bits(pointer) % chunk / size * size;
  return Assumption{
      {pointer}, [=](IRBuilderBase& builder) {
        Value* first = emit(builder, LaneOp::first, builder.getInt32Ty(),
                            low_bits(builder, pointer, builder.GetInsertBlock()->getDataLayout()));
        Value* holds =
            builder.CreateICmpEQ(builder.CreateAnd(first, chunk - 1), builder.getInt32(rest));
        return std::pair(holds, emit(builder, LaneOp::aligned, pointer->getType(),
                                     {pointer, builder.getInt32(chunk), builder.getInt32(rest)}));
      }};
}

SmallVector<Value*> CoarseBuilder::elements(Value* vector) {
  return map_to_vector(seq(tile.width),
                       [&](unsigned lane) { return CreateExtractElement(vector, lane); });
}

Value* CoarseBuilder::pack(Type* type, function_ref<Value*(unsigned)> element) {
  Value* result = type->isVoidTy() ? nullptr : PoisonValue::get(widen(type));
  for (unsigned lane = 0; lane < tile.width; ++lane) {
    Value* value = element(lane);
    if (result) result = CreateInsertElement(result, value, lane);
  }
  return result;
}

Value* CoarseBuilder::repeat(Instruction& instruction) {
  Type* type = instruction.getType();
  return pack(type, [&](unsigned lane) -> Value* {
    auto run = [&] {
      return copy(instruction, true, [&](Value* in) { return in_lane(in, 0, getInt32(lane)); });
    };
    if (all_active() || !instruction.mayReadOrWriteMemory()) return run();
    return ir::emit_if(*this, CreateExtractElement(mask[0], lane), run, [&]() -> Value* {
      return type->isVoidTy() ? nullptr : PoisonValue::get(type);
    });
  });
}

// Reads whole aligned chunks, which cannot fault if any byte in them is wanted.
Value* CoarseBuilder::load_chunks(LoadInst& load) {
  const WideAccess access = *WideAccess::through(load.getPointerOperand(), shapes);
  const std::int64_t size = load.getType()->getPrimitiveSizeInBits() / 8;
  Value* start = CreatePtrAdd(in_first_lane(load.getPointerOperand(), 0), getInt64(-access.rest));
  IntegerType* word = getIntNTy(8 * std::min(access.chunk, std::max<std::int64_t>(size, 4)));
  const std::int64_t word_size = word->getBitWidth() / 8;
  auto* chunk_type = FixedVectorType::get(word, access.chunk / word_size);
  auto offset_of = [&](unsigned lane) { return access.rest + lane * access.step; };

  auto read = [&](std::int64_t index) -> Value* {
    auto emit_load = [&] {
      LoadInst* chunk = CreateAlignedLoad(
          chunk_type, CreatePtrAdd(start, getInt64(index * access.chunk)), Align(access.chunk));
      chunk->copyMetadata(load, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
      return chunk;
    };
    if (all_active() || offset_of(tile.width - 1) < access.chunk) return emit_load();
    Value* wanted = getFalse();
    for (unsigned lane = 0; lane < tile.width; ++lane) {
      if (offset_of(lane) / access.chunk == index)
        wanted = CreateOr(CreateExtractElement(mask[0], lane), wanted);
    }
    return ir::emit_if(*this, wanted, emit_load, [&] { return PoisonValue::get(chunk_type); });
  };

  std::map<std::int64_t, Value*> chunks;
  return pack(load.getType(), [&](unsigned lane) {
    const std::int64_t offset = offset_of(lane);
    Value*& chunk = chunks[offset / access.chunk];
    if (!chunk) chunk = read(offset / access.chunk);
    Value* bits = CreateExtractElement(chunk, offset % access.chunk / word_size);
    bits = CreateTrunc(CreateLShr(bits, 8 * (offset % word_size)), getIntNTy(8 * size));
    return CreateBitCast(bits, load.getType());
  });
}

// Stores each lane with its true alignment, from which LLVM's load-store vectoriser makes the
// widest stores, also across the fields of a struct.
void CoarseBuilder::store_pieces(StoreInst& store) {
  const WideAccess access = *WideAccess::through(store.getPointerOperand(), shapes);
  auto whole_row = [&]() -> Value* {
    Value* start =
        CreatePtrAdd(in_first_lane(store.getPointerOperand(), 0), getInt64(-access.rest));
    Value* row = vector(store.getValueOperand(), 0);
    // LLVM would share the last piece with the code for a partial row, and so split the store.
    const bool is_dense = access.step * 8 == row->getType()->getScalarSizeInBits();
    if (!all_active() && is_dense && access.rest == 0) {
      CreateAlignedStore(row, start, Align(access.chunk))
          ->copyMetadata(store, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
      return nullptr;
    }
    auto values = elements(row);
    for (auto [lane, value] : enumerate(values)) {
      const std::uint64_t offset = access.rest + lane * access.step;
      CreateAlignedStore(value, CreatePtrAdd(start, getInt64(offset)),
                         commonAlignment(Align(access.chunk), offset))
          ->copyMetadata(store, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
    }
    return nullptr;
  };
  all_active() ? whole_row()
               : ir::emit_if(*this, all(mask[0]), whole_row, [&] { return repeat(store); });
}

// A warp of the source is run by 32 / width threads. Each of a thread's lanes takes one of a few
// elements, from its own row or through a real shuffle among those threads.
Value* CoarseBuilder::shuffle(CallInst& call) {
  auto* table = cast<Constant>(call.getArgOperand(1));
  const unsigned workers = warp_size / tile.width;
  Value* worker = CreateAnd(CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_tid_x, {}), workers - 1);
  auto own = elements(vector(call.getArgOperand(0), 0));
  auto look_up = [&](std::uint64_t entries, unsigned bits) {
    Type* type = getIntNTy(isUInt<32>(entries) && workers * bits <= 32 ? 32 : 64);
    Value* entry = CreateLShr(ConstantInt::get(type, entries),
                              CreateZExt(CreateMul(worker, getInt32(bits)), type));
    return CreateAnd(CreateTrunc(entry, getInt32Ty()), (1U << bits) - 1);
  };

  return pack(call.getType(), [&](unsigned lane) {
    struct Route {
      std::uint64_t takers = 0, sources = 0;
      bool crosses = false;
    };
    std::map<unsigned, Route> by_element;
    for (unsigned taker = 0; taker < workers; ++taker) {
      const std::uint64_t source =
          cast<ConstantInt>(table->getAggregateElement(taker * tile.width + lane))->getZExtValue();
      Route& route = by_element[source % tile.width];
      route.takers |= 1ULL << taker;
      route.sources |= source / tile.width << (4 * taker);
      route.crosses |= source / tile.width != taker;
    }
    Value* result = nullptr;
    for (const auto& [element, route] : by_element) {
      Value* value = own[element];
      if (route.crosses) {
        Value* bits =
            CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32, {},
                            {getInt32(~0U), CreateBitCast(value, getInt32Ty()),
                             look_up(route.sources, 4), getInt32((warp_size - workers) << 8 | 31)});
        value = CreateBitCast(bits, call.getType());
      }
      result =
          result ? CreateSelect(CreateIsNotNull(look_up(route.takers, 1)), value, result) : value;
    }
    return result;
  });
}

// An idle lane's operands may be the ones that send a root or a division down its slow path.
Value* CoarseBuilder::compute_with_ones(Instruction& instruction) {
  return pack(instruction.getType(), [&](unsigned lane) {
    return copy(instruction, true, [&](Value* in) {
      Value* own = in_lane(in, 0, getInt32(lane));
      if (isa<Constant>(in)) return own;
      return CreateSelect(CreateExtractElement(mask[0], lane), own,
                          ConstantFP::get(own->getType(), 1));
    });
  });
}

bool CoarseBuilder::widen_for_target(Instruction& instruction) {
  if (passes::is_root_or_division(&instruction) && !all_active() && !is_scalar(&instruction) &&
      !instruction.getType()->isVectorTy()) {
    define(&instruction, Rows{compute_with_ones(instruction)});
    return true;
  }
  auto* call = dyn_cast<CallInst>(&instruction);
  if (call ? can_widen(*call) : !instruction.mayReadOrWriteMemory()) return false;
  const bool is_uniform =
      all_of(instruction.operands(), [&](Value* in) { return shapes.of(in).is_uniform(); });
  Value* pointer = getLoadStorePointerOperand(&instruction);
  Value* result = nullptr;
  if (lane_op(&instruction) == LaneOp::block_all) {
    result = CreateIntrinsic(Intrinsic::nvvm_barrier_cta_red_and_aligned_all, {},
                             {getInt32(0), in_first_lane(call->getArgOperand(0), 0)});
    cast<Instruction>(result)->setMetadata(vote_mark, MDNode::get(getContext(), {}));
  } else if (lane_op(&instruction) == LaneOp::shuffle) {
    result = shuffle(*call);
  } else if (ir::is_syncthreads(instruction) || isa<FenceInst>(instruction) ||
             (pointer && is_uniform && !instruction.isAtomic())) {
    result = copy(instruction, true, [&](Value* in) { return in_first_lane(in, 0); });
  } else if (!pointer || !WideAccess::through(pointer, shapes)) {
    result = repeat(instruction);
  } else if (auto* load = dyn_cast<LoadInst>(&instruction)) {
    result = load_chunks(*load);
  } else {
    store_pieces(cast<StoreInst>(instruction));
  }
  define(&instruction, Rows{result});
  return true;
}

}  // namespace lanewise::cuda
