// The vector forms of loads and stores, best first: one scalar, one vector, a vector for several
// fields of a struct, a gather or scatter, and lane by lane.

#include <llvm/Analysis/VectorUtils.h>

#include "cpu/vectorize/per_lane.h"
#include "cpu/vectorize/row_access.h"
#include "cpu/vectorize/streams.h"
#include "cpu/vectorize/vector_builder.h"
#include "lanes/block_memory.h"
#include "lanes/control_edits.h"

namespace lanewise::cpu {

using namespace lanes;
using namespace llvm;

namespace {

// How many values of the access's type lie from one lane's to the next, if few; otherwise 0.
unsigned field_span(const VectorBuilder& builder, const RowAccess& access) {
  if (!builder.all_active() || !access.is_packed() || !access.step) return 0;
  std::int64_t fields = *access.step / access.size;
  return *access.step % access.size == 0 && fields >= 2 && fields <= max_fields ? fields : 0;
}

Value* field_address(VectorBuilder& builder, const RowAccess& access, unsigned row, int field) {
  return builder.CreatePtrAdd(access.start(row, builder.every_lane(true)),
                              builder.getInt64(field * access.size));
}

void load_fields(VectorBuilder& builder, LoadInst& load, const RowAccess& access, unsigned fields) {
  auto group = neighbouring_fields(load, fields);
  auto [low, high] = std::ranges::minmax(group, {}, &FieldAccess::field);
  unsigned width = builder.tile.width;
  auto* type = FixedVectorType::get(access.type, fields * (width - 1) + high.field - low.field + 1);
  Rows whole = map_to_vector<4>(seq(builder.row_count(&load)), [&](unsigned row) -> Value* {
    Value* address = field_address(builder, access, row, low.field);
    return access.annotate(builder.CreateAlignedLoad(type, address, Align(1)));
  });
  for (const FieldAccess& member : group) {
    builder.define(member.instruction, [&](unsigned row) {
      Value* values = builder.CreateShuffleVector(
          whole[row], createStrideMask(member.field - low.field, fields, width));
      return builder.reinterpret(values, member.instruction->getType());
    });
  }
}

void store_fields(VectorBuilder& builder, const RowAccess& access, SmallVector<FieldAccess> group) {
  int own_field = group.back().field;
  std::ranges::sort(group, {}, &FieldAccess::field);
  for (unsigned row = 0; row < builder.tile.rows; ++row) {
    auto values = map_to_vector(group, [&](const FieldAccess& member) {
      return builder.reinterpret(builder.vector(member.instruction->getOperand(0), row),
                                 access.type);
    });
    Value* whole =
        builder.CreateShuffleVector(concatenateVectors(builder, values),
                                    createInterleaveMask(builder.tile.width, group.size()));
    Value* address = field_address(builder, access, row, group.front().field - own_field);
    access.annotate(builder.CreateAlignedStore(whole, address, Align(1)));
  }
}

// Whether each lane's rows lie side by side in memory, in a square that can be transposed.
bool is_column(const VectorBuilder& builder, const RowAccess& access) {
  const analysis::Stride down = builder.shapes.of(access.pointer).y;
  return builder.all_active() && access.is_packed() && !access.is_contiguous() &&
         builder.tile.rows == builder.tile.width && down.step == access.size &&
         (down.exact || builder.job.facts.small_buffers || is_block_memory(access.pointer));
}

// Each round swaps one bit of the row's number with that bit of the lane's.
Rows transpose(VectorBuilder& builder, Rows rows) {
  const unsigned size = rows.size();
  for (unsigned bit = 1; bit < size; bit *= 2) {
    for (unsigned row = 0; row < size; ++row) {
      if (row & bit) continue;
      auto half = [&](unsigned side) {
        auto lanes = map_to_vector(seq(size), [&](unsigned lane) {
          return int((lane & bit ? size : 0) + (lane & ~bit) + side);
        });
        return builder.CreateShuffleVector(rows[row], rows[row | bit], lanes);
      };
      std::tie(rows[row], rows[row | bit]) = std::pair(half(0), half(bit));
    }
  }
  return rows;
}

void load_columns(VectorBuilder& builder, LoadInst& load, const RowAccess& access) {
  Rows columns = map_to_vector<4>(seq(builder.tile.width), [&](unsigned lane) -> Value* {
    Value* top = builder.in_lane(access.pointer, 0, builder.getInt32(lane));
    return access.annotate(builder.CreateAlignedLoad(builder.widen(access.type), top, Align(1)));
  });
  builder.define(&load, transpose(builder, std::move(columns)));
}

Value* load_scalar(VectorBuilder& builder, LoadInst& load, unsigned row) {
  auto emit = [&] {
    return builder.copy(load, true, [&](Value* in) { return builder.in_first_lane(in, row); });
  };
  return builder.row_count(&load) == 1 ? emit() : builder.if_row_active(row, emit);
}

bool has_gather(const VectorBuilder& builder, const RowAccess& access) {
  return builder.target.has_fast_gather && access.is_packed() && access.size >= 4;
}

Value* load_vector(VectorBuilder& builder, LoadInst& load, const RowAccess& access, unsigned row) {
  Value* lanes = builder.mask_for(&load, row);
  auto per_lane = [&] { return repeat_per_lane(builder, load, row, lanes); };
  if (access.is_contiguous()) {
    if (builder.all_active() || access.supports_masks()) return access.load(row, lanes);
    return emit_if(
        builder, builder.all(lanes), [&] { return access.load(row, builder.every_lane(true)); },
        per_lane);
  }
  if (!has_gather(builder, access) || (access.step && builder.all_active())) return per_lane();
  Type* wide = builder.widen(access.type);
  return access.annotate(builder.CreateMaskedGather(wide, builder.vector(access.pointer, row),
                                                    load.getAlign(), lanes,
                                                    Constant::getNullValue(wide)));
}

// Of the lanes that write one address, any may win.
void store_scalar(VectorBuilder& builder, StoreInst& store, unsigned row) {
  builder.if_row_active(row, [&] {
    Value* lane = builder.first_active(builder.row_mask(row));
    return builder.copy(store, true, [&](Value* in) { return builder.in_lane(in, row, lane); });
  });
}

void store_vector(VectorBuilder& builder, StoreInst& store, const RowAccess& access, unsigned row) {
  Value* lanes = builder.row_mask(row);
  auto values = [&] { return builder.vector(store.getValueOperand(), row); };
  auto store_lanes = [&](Value* chosen) -> Value* {
    access.store(row, chosen, values());
    return nullptr;
  };
  if (!access.is_contiguous()) {
    builder.remark(store, "this store scatters");
    if (builder.target.has_mask_registers && has_gather(builder, access)) {
      access.annotate(builder.CreateMaskedScatter(values(), builder.vector(access.pointer, row),
                                                  store.getAlign(), lanes));
    } else {
      repeat_per_lane(builder, store, row, lanes);
    }
  } else if (is_streamed(builder, store, access)) {
    stream_row(builder, store, access, row);
  } else if (builder.all_active() || access.has_cheap_masked_store()) {
    store_lanes(lanes);
  } else {
    emit_if(
        builder, builder.all(lanes), [&] { return store_lanes(builder.every_lane(true)); },
        [&] {
          return access.supports_masks() ? store_lanes(lanes)
                                         : repeat_per_lane(builder, store, row, lanes);
        });
  }
}

// Holds back the stores that fill a struct until the last of them. Returns whether this is one.
bool store_with_neighbours(VectorBuilder& builder, StoreInst& store, const RowAccess& access) {
  auto& held = builder.held_stores;
  if (held.empty()) {
    unsigned fields = field_span(builder, access);
    if (fields == 0) return false;
    held = neighbouring_fields(store, fields);
    if (held.size() == fields && builder.uses(&CodeChoices::wide_access)) return true;
    held.clear();
    return false;
  }
  if (held.back().instruction == &store) store_fields(builder, access, std::exchange(held, {}));
  return true;
}

}  // namespace

void widen_load(VectorBuilder& builder, LoadInst& load) {
  if (builder.is_defined(&load)) return;
  if (builder.is_scalar(&load)) {
    return builder.define(&load, [&](unsigned row) { return load_scalar(builder, load, row); });
  }
  RowAccess access(builder, load);
  prefetch_ahead(builder, load, access);
  if (unsigned fields = field_span(builder, access);
      fields && builder.uses(&CodeChoices::wide_access)) {
    return load_fields(builder, load, access, fields);
  }
  if (is_column(builder, access) && builder.uses(&CodeChoices::wide_access)) {
    return load_columns(builder, load, access);
  }
  if (!access.is_contiguous()) builder.remark(load, "this load gathers");
  builder.define(&load, [&](unsigned row) { return load_vector(builder, load, access, row); });
}

void widen_store(VectorBuilder& builder, StoreInst& store) {
  RowAccess access(builder, store);
  if (store_with_neighbours(builder, store, access)) return;
  if (all_of(store.operands(), [&](Value* in) { return builder.shapes.of(in).is_uniform(); })) {
    builder.copy(store, true, [&](Value* in) { return builder.in_first_lane(in, 0); });
    return;
  }
  for (unsigned row = 0; row < builder.tile.rows; ++row) {
    if (builder.shapes.of(access.pointer).x.is_uniform()) {
      store_scalar(builder, store, row);
    } else {
      store_vector(builder, store, access, row);
    }
  }
}

}  // namespace lanewise::cpu
