// The vector forms of loads and stores, best first: one scalar, one vector, a vector for several
// fields of a struct, one for each run of lanes that proves contiguous, a gather or scatter, and
// lane by lane.

#include "cpu/vectorize/emit/lane_offsets.h"
#include "cpu/vectorize/emit/per_lane.h"
#include "cpu/vectorize/emit/prefetch.h"
#include "cpu/vectorize/emit/repeated_loads.h"
#include "cpu/vectorize/emit/row_access.h"
#include "cpu/vectorize/emit/streams.h"
#include "cpu/vectorize/emit/vector_builder.h"
#include "cpu/vectorize/emit/wide_access.h"
#include "ir/block_memory.h"
#include "ir/control_edits.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

Value* load_scalar(VectorBuilder& builder, LoadInst& load, unsigned row) {
  auto emit = [&] {
    return builder.copy(load, true, [&](Value* in) { return builder.in_first_lane(in, row); });
  };
  return builder.row_count(&load) == 1 ? emit() : builder.if_row_active(row, emit);
}

bool has_gather(const VectorBuilder& builder, const RowAccess& access) {
  return builder.target.has_fast_gather && access.is_packed() && access.size >= 4;
}

// The lanes' offsets, if it pays to test whether they form runs.
std::optional<LaneOffsets> likely_runs(VectorBuilder& builder, const RowAccess& access,
                                       unsigned row, Value* lanes) {
  if (builder.job.is_compact || !access.is_packed() || !LaneOffsets::applies(builder, access) ||
      !(builder.all_active() || builder.target.has_masked_access(access.size)) ||
      !may_form_runs(access.instruction, builder.shapes, builder.sums) ||
      !builder.uses(&CodeChoices::wide_access)) {
    return std::nullopt;
  }
  return LaneOffsets(builder, access, row, lanes);
}

std::optional<RepeatedLoad> find_repeats(VectorBuilder& builder, const RowAccess& access) {
  if (builder.job.is_compact || !builder.all_active() || !access.is_packed() ||
      access.is_contiguous())
    return std::nullopt;
  const auto load = RepeatedLoad::find(access.instruction, builder.shapes, builder.sums);
  const bool pays =
      load && builder.tile.width > load->repeats && builder.uses(&CodeChoices::wide_access);
  return pays ? load : std::nullopt;
}

// The processor's gathers and scatters take a base and 32-bit indices at twice the rate.
Value* pointers_of(VectorBuilder& builder, const RowAccess& access, unsigned row, Value* lanes) {
  const auto* address = dyn_cast<GetElementPtrInst>(access.pointer);
  Value* index = nullptr;
  if (address && address->getNumIndices() == 1 &&
      builder.shapes.of(address->getOperand(0)).x.is_uniform() &&
      PatternMatch::match(address->getOperand(1),
                          PatternMatch::m_SExtLike(PatternMatch::m_Value(index)))) {
    return builder.CreateGEP(address->getSourceElementType(),
                             builder.in_first_lane(address->getOperand(0), row),
                             builder.vector(index, row));
  }
  if (!LaneOffsets::applies(builder, access)) return builder.vector(access.pointer, row);
  return LaneOffsets(builder, access, row, lanes).pointers();
}

Value* gather(VectorBuilder& builder, LoadInst& load, const RowAccess& access, unsigned row,
              Value* lanes) {
  if (!has_gather(builder, access) || (access.step && builder.all_active()))
    return repeat_per_lane(builder, load, row, lanes);
  Type* wide = builder.widen(access.type);
  return access.annotate(builder.CreateMaskedGather(wide, pointers_of(builder, access, row, lanes),
                                                    load.getAlign(), lanes,
                                                    Constant::getNullValue(wide)));
}

Value* load_vector(VectorBuilder& builder, LoadInst& load, const RowAccess& access, unsigned row) {
  Value* lanes = builder.mask_for(&load, row);
  if (access.is_contiguous()) {
    if (builder.all_active() || access.supports_masks()) return access.load(row, lanes);
    return ir::emit_if(
        builder, access.is_readable(row, lanes), [&] { return access.load_whole(row, lanes); },
        [&] { return repeat_per_lane(builder, load, row, lanes); });
  }
  const auto apart = [&] { return gather(builder, load, access, row, lanes); };
  const auto runs = likely_runs(builder, access, row, lanes);
  if (!runs) return apart();
  const bool may_permute =
      builder.all_active() && builder.can_permute(access.type) && load.getAlign() >= 4;
  const auto near_or_apart = [&] {
    return may_permute
               ? ir::emit_if(
                     builder, runs->are_in_windows(), [&] { return runs->load_windows(); }, apart)
               : apart();
  };
  return ir::emit_if(builder, runs->are_runs(), [&] { return runs->load_runs(); }, near_or_apart);
}

// Of the lanes that write one address, any may win.
void store_scalar(VectorBuilder& builder, StoreInst& store, unsigned row) {
  builder.if_row_active(row, [&] {
    Value* lane = builder.first_active(builder.row_mask(row));
    return builder.copy(store, true, [&](Value* in) { return builder.in_lane(in, row, lane); });
  });
}

void scatter(VectorBuilder& builder, StoreInst& store, const RowAccess& access, unsigned row) {
  Value* lanes = builder.row_mask(row);
  auto one_by_one = [&] { return repeat_per_lane(builder, store, row, lanes); };
  const bool has_scatter = builder.target.has_mask_registers && has_gather(builder, access);
  auto at_once = [&]() -> Value* {
    Value* values = builder.vector(store.getValueOperand(), row);
    if (has_scatter)
      return access.annotate(builder.CreateMaskedScatter(
          values, pointers_of(builder, access, row, lanes), store.getAlign(), lanes));
    LaneOffsets(builder, access, row, lanes).store_in_every_lane(values);
    return nullptr;
  };
  const bool may_unroll = !builder.all_active() &&
                          (!builder.is_fallback || ir::is_block_memory(access.pointer)) &&
                          !builder.job.is_compact && store.isSimple() && access.is_packed() &&
                          LaneOffsets::applies(builder, access);
  if (!has_scatter && !may_unroll) {
    one_by_one();
  } else if (builder.all_active()) {
    at_once();
  } else {
    // Those take as long for one lane as for all.
    Value* count = builder.CreateUnaryIntrinsic(Intrinsic::ctpop, builder.to_bits(lanes));
    Value* few = ConstantInt::get(count->getType(), builder.tile.width / 4);
    ir::emit_if(builder, builder.CreateICmpULE(count, few), one_by_one, at_once);
  }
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
    const auto apart = [&]() -> Value* {
      scatter(builder, store, access, row);
      return nullptr;
    };
    const auto runs = likely_runs(builder, access, row, lanes);
    const auto in_runs = [&]() -> Value* {
      runs->store_runs(values());
      return nullptr;
    };
    runs ? ir::emit_if(builder, runs->are_runs(), in_runs, apart) : apart();
  } else if (is_streamed(builder, store, access)) {
    stream_row(builder, access, access.start(row, lanes), values());
  } else if (builder.all_active() || access.has_cheap_masked_store()) {
    store_lanes(lanes);
  } else {
    ir::emit_if(
        builder, builder.all(lanes), [&] { return store_lanes(builder.every_lane(true)); },
        [&] {
          return access.supports_masks() ? store_lanes(lanes)
                                         : repeat_per_lane(builder, store, row, lanes);
        });
  }
}

}  // namespace

void widen_load(VectorBuilder& builder, LoadInst& load) {
  if (builder.is_defined(&load)) return;
  if (builder.is_scalar(&load)) {
    return builder.define(&load, [&](unsigned row) { return load_scalar(builder, load, row); });
  }
  if (load.isAtomic()) {
    return builder.define(&load, [&](unsigned row) {
      return repeat_per_lane(builder, load, row, builder.mask_for(&load, row));
    });
  }
  RowAccess access(builder, load);
  prefetch_rows(builder, access);
  if (load_wide(builder, load, access)) return;
  if (const auto repeated = find_repeats(builder, access)) {
    return builder.define(&load, [&](unsigned row) {
      Value* lanes = builder.mask_for(&load, row);
      return repeated->emit(builder, access, row,
                            [&] { return gather(builder, load, access, row, lanes); });
    });
  }
  if (!access.is_contiguous()) builder.remark(load, "this load gathers");
  builder.define(&load, [&](unsigned row) { return load_vector(builder, load, access, row); });
}

void widen_store(VectorBuilder& builder, StoreInst& store) {
  RowAccess access(builder, store);
  if (!can_stream(builder, store, access)) prefetch_rows(builder, access);
  if (store_wide(builder, store, access)) return;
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
