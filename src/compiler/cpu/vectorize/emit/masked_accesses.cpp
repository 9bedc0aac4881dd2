#include "cpu/vectorize/emit/masked_accesses.h"

#include <llvm/Analysis/VectorUtils.h>

#include <bit>

#include "cpu/vectorize/emit/row_access.h"
#include "ir/block_memory.h"
#include "ir/rewrite.h"

namespace lanewise::cpu {

using namespace llvm;

namespace {

constexpr std::size_t most_stores_for_register = 4;

struct Piece {
  unsigned first;
  unsigned count;
};

// What a masked load or store does in the lanes of one register.
struct Part {
  Piece lanes;
  SmallVector<Piece, 4> runs;  // of active lanes

  bool is_full() const { return runs.size() == 1 && runs.front().count == lanes.count; }
};

// None unless the mask is a constant.
SmallVector<Part> split_mask(const Value* mask, const Type* values, unsigned register_bits) {
  const auto* known = dyn_cast<Constant>(mask);
  const unsigned bits = values->getScalarSizeInBits();
  if (!known || bits == 0 || known->containsConstantExpression()) return {};
  const unsigned lanes = cast<FixedVectorType>(values)->getNumElements();
  SmallVector<Part> parts;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    if (lane % (register_bits / bits) == 0) parts.push_back({{lane, 0}});
    Part& part = parts.back();
    ++part.lanes.count;
    if (!known->getAggregateElement(lane)->isOneValue()) continue;
    if (part.runs.empty() || part.runs.back().first + part.runs.back().count != lane)
      part.runs.push_back({lane, 0});
    ++part.runs.back().count;
  }
  return parts;
}

// Each has a power of two of lanes, and two may overlap.
SmallVector<Piece> cover(const Part& part) {
  SmallVector<Piece> pieces;
  for (const auto [first, count] : part.runs) {
    const unsigned most = std::bit_floor(count);
    pieces.push_back({first, most});
    const unsigned rest = std::bit_ceil(count - most);
    if (count > most) pieces.push_back({first + count - rest, rest});
  }
  return pieces;
}

void split_store(Instruction& store, ArrayRef<Part> parts) {
  IRBuilder<> builder(&store);
  Value* values = store.getOperand(0);
  const auto take = [&](Value* vector, Piece piece) {
    return builder.CreateShuffleVector(vector, createSequentialMask(piece.first, piece.count, 0));
  };
  const auto address = [&](Piece piece) {
    return builder.CreateConstGEP1_32(values->getType()->getScalarType(), store.getOperand(1),
                                      piece.first);
  };
  for (const Part& part : parts) {
    const SmallVector<Piece> pieces = cover(part);
    if (pieces.size() > most_stores_for_register) {
      builder.CreateMaskedStore(take(values, part.lanes), address(part.lanes), Align(1),
                                take(store.getOperand(2), part.lanes));
      continue;
    }
    for (const Piece piece : pieces) {
      builder.CreateAlignedStore(take(values, piece), address(piece), Align(1))
          ->setAAMetadata(store.getAAMetadata());
    }
  }
  store.eraseFromParent();
}

}  // namespace

void prefetch_masked_loads(Function& function, unsigned register_bits) {
  const DataLayout& layout = function.getDataLayout();
  for (BasicBlock& block : function) {
    DenseMap<const Value*, SmallVector<std::int64_t>> fetched;  // the offsets, by base
    for (Instruction& load : block) {
      if (ir::intrinsic_of(load) != Intrinsic::masked_load) continue;
      Value* address = load.getOperand(0);
      if (ir::is_block_memory(address) ||
          any_of(split_mask(load.getOperand(1), load.getType(), register_bits),
                 std::mem_fn(&Part::is_full))) {
        continue;
      }
      std::int64_t start = 0;
      auto& offsets = fetched[GetPointerBaseWithConstantOffset(address, start, layout)];
      const std::int64_t bytes = layout.getTypeStoreSize(load.getType());
      IRBuilder<> builder(&load);
      for (std::int64_t line = 0; line < bytes; line += cache_line) {
        const auto is_near = [&](std::int64_t other) {
          return std::abs(start + line - other) < cache_line;
        };
        if (any_of(offsets, is_near)) continue;
        offsets.push_back(start + line);
        emit_prefetch(builder, builder.CreatePtrAdd(address, builder.getInt64(line)), 1);
      }
    }
  }
}

void split_masked_stores(Function& function, unsigned register_bits) {
  for (Instruction& store : make_early_inc_range(instructions(function))) {
    if (ir::intrinsic_of(store) != Intrinsic::masked_store) continue;
    const auto parts =
        split_mask(store.getOperand(2), store.getOperand(0)->getType(), register_bits);
    if (!parts.empty()) split_store(store, parts);
  }
}

}  // namespace lanewise::cpu
