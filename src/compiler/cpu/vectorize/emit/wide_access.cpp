#include "cpu/vectorize/emit/wide_access.h"

#include <llvm/Analysis/VectorUtils.h>

#include "cpu/vectorize/emit/per_lane.h"
#include "cpu/vectorize/emit/streams.h"
#include "ir/block_memory.h"
#include "ir/control_edits.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

// Whether a row of structs of so many fields is best accessed whole. Long ones, such as the padded
// rows of a scan, are if most of their fields are.
bool is_one_vector(VectorBuilder& builder, Instruction& first, std::int64_t fields) {
  if (fields <= max_fields) return true;
  return fields <= 2 * max_fields + 1 && builder.target.has_mask_registers &&
         4 * std::ssize(neighbouring_fields(first, fields, builder.sums)) >= 3 * fields;
}

// Accesses to fields of each lane's struct, and the one vector that holds a row of the structs.
class Structs {
 public:
  // Nothing, if the access gains nothing from being seen that way.
  static std::optional<Structs> find(VectorBuilder& builder, Instruction& first,
                                     const RowAccess& access) {
    if (!access.is_packed() || access.is_contiguous() || access.step == 0) return std::nullopt;
    const bool is_load = isa<LoadInst>(first);
    const std::int64_t step = access.step.value_or(0);
    const bool is_array =
        step > 0 && step % access.size == 0 && is_one_vector(builder, first, step / access.size);
    const unsigned most = is_array ? step / access.size : max_fields;
    Structs structs(builder, first, neighbouring_fields(first, most, builder.sums),
                    is_array ? most : 0);
    const unsigned count = structs.members_.size();
    bool pays = false;
    if (is_array) {
      const bool needs_mask = !builder.all_active() || (!is_load && count < most);
      pays = !needs_mask || builder.target.has_mask_registers ||
             (is_load && access.size >= 4 && builder.target.register_bits >= 256);
    } else {
      pays =
          count > 1 && !builder.job.is_compact &&
          (builder.all_active() ? is_load || count == structs.span_ : is_load && structs.is_word());
    }
    if (!pays || !builder.uses(&CodeChoices::wide_access)) return std::nullopt;
    return structs;
  }

  const SmallVector<FieldAccess>& members() const { return members_; }

  void load() {
    const unsigned rows = builder_.row_count(members_.front().instruction);
    const Rows whole = map_to_vector<4>(
        seq(rows), [&](unsigned row) { return is_array_ ? load_array(row) : load_apart(row); });
    for (const FieldAccess& member : members_) {
      builder_.define(member.instruction, [&](unsigned row) {
        Value* values = extract(whole[rows == 1 ? 0 : row], member.field - low_);
        return builder_.reinterpret(values, member.instruction->getType());
      });
    }
  }

  void store() {
    for (unsigned row = 0; row < builder_.tile.rows; ++row) {
      SmallVector<Value*> fields(pitch_, PoisonValue::get(builder_.widen(access_.type)));
      for (const FieldAccess& member : members_) {
        fields[member.field - low_] = builder_.reinterpret(
            builder_.vector(member.instruction->getOperand(0), row), access_.type);
      }
      Value* whole = builder_.CreateShuffleVector(concatenateVectors(builder_, fields),
                                                  createInterleaveMask(width_, pitch_));
      is_array_ ? store_array(row, whole) : store_apart(row, whole);
    }
  }

  Structs(VectorBuilder& builder, Instruction& first, SmallVector<FieldAccess> members,
          unsigned array_pitch)
      : builder_(builder),
        access_(builder, first),
        members_(std::move(members)),
        width_(builder.tile.width),
        is_array_(array_pitch != 0) {
    const auto [low, high] = std::ranges::minmax(members_, {}, &FieldAccess::field);
    low_ = low.field;
    span_ = high.field - low.field + 1;
    pitch_ = is_array_ ? array_pitch : std::bit_ceil(span_);
  }

 private:
  Type* vector_of(unsigned count) const { return FixedVectorType::get(access_.type, count); }

  // Whether each struct is one aligned word, as a uchar4 is. All of it can then be loaded.
  bool is_word() const {
    const FieldAccess& lowest = *std::ranges::min_element(members_, {}, &FieldAccess::field);
    return pitch_ * access_.size == 4 && getLoadStoreAlignment(lowest.instruction) >= 4;
  }

  Value* extract(Value* whole, unsigned field) const {
    if (!is_word())
      return builder_.CreateShuffleVector(whole, createStrideMask(field, pitch_, width_));
    const unsigned bits = 8 * access_.size;
    Value* words = builder_.CreateBitCast(whole, builder_.widen(builder_.getInt32Ty()));
    return builder_.CreateTrunc(builder_.CreateLShr(words, field * bits),
                                builder_.widen(builder_.getIntNTy(bits)));
  }

  Value* lowest_field(Value* address) const {
    return builder_.CreatePtrAdd(address, builder_.getInt64(low_ * access_.size));
  }

  // The elements of the row's vector that belong to the members in those lanes.
  Value* element_mask(Value* lanes) const {
    SmallVector<int> sources(width_ * pitch_, int(width_));
    for (const FieldAccess& member : members_) {
      for (unsigned lane = 0; lane < width_; ++lane)
        sources[lane * pitch_ + member.field - low_] = int(lane);
    }
    return builder_.CreateShuffleVector(lanes, builder_.every_lane(false), sources);
  }

  Value* load_array(unsigned row) const {
    Value* lanes = builder_.mask_for(members_.front().instruction, row);
    Value* address = lowest_field(access_.start(row, lanes));
    const unsigned last = is_word() ? pitch_ : span_;
    if (builder_.all_active() && (last == pitch_ || !builder_.target.has_mask_registers)) {
      Type* type = vector_of(pitch_ * (width_ - 1) + last);
      return access_.annotate(builder_.CreateAlignedLoad(type, address, Align(1)));
    }
    Type* type = vector_of(pitch_ * width_);
    return access_.annotate(builder_.CreateMaskedLoad(type, address, Align(1), element_mask(lanes),
                                                      Constant::getNullValue(type)));
  }

  void store_array(unsigned row, Value* whole) const {
    Value* lanes = builder_.row_mask(row);
    Value* address = lowest_field(access_.start(row, lanes));
    if (!builder_.all_active() || members_.size() < pitch_) {
      access_.annotate(builder_.CreateMaskedStore(whole, address, Align(1), element_mask(lanes)));
    } else if (is_streamed(builder_, *cast<StoreInst>(members_.front().instruction), access_)) {
      stream_row(builder_, access_, address, whole);
    } else {
      access_.annotate(builder_.CreateAlignedStore(whole, address, Align(1)));
    }
  }

  void for_each_struct(unsigned row, function_ref<void(Value* address)> body) const {
    auto visit = [&](ArrayRef<Value*> in) -> Value* {
      body(lowest_field(in[0]));
      return nullptr;
    };
    for_each_lane(builder_, row, builder_.every_lane(true), access_.pointer, builder_.getVoidTy(),
                  visit, /*unroll=*/true);
  }

  Value* load_words(unsigned row) const {
    Type* word = builder_.getInt32Ty();
    auto load = [&](ArrayRef<Value*> in) -> Value* {
      return access_.annotate(builder_.CreateLoad(word, lowest_field(in[0])));
    };
    Value* lanes = builder_.mask_for(members_.front().instruction, row);
    return for_each_lane(builder_, row, lanes, access_.pointer, word, load, builder_.all_active());
  }

  Value* load_apart(unsigned row) const {
    if (is_word()) return load_words(row);
    SmallVector<Value*> parts;
    for_each_struct(row, [&](Value* address) {
      Value* part =
          access_.annotate(builder_.CreateAlignedLoad(vector_of(span_), address, Align(1)));
      parts.push_back(builder_.slice(part, 0, pitch_));
    });
    return parts.size() == 1 ? parts.front() : concatenateVectors(builder_, parts);
  }

  void store_apart(unsigned row, Value* whole) const {
    unsigned lane = 0;
    for_each_struct(row, [&](Value* address) {
      Value* part = builder_.slice(whole, lane++ * pitch_, span_);
      access_.annotate(builder_.CreateAlignedStore(part, address, Align(1)));
    });
  }

  VectorBuilder& builder_;
  RowAccess access_;  // the first member's
  SmallVector<FieldAccess> members_;
  unsigned width_;
  bool is_array_;  // otherwise each lane's struct lies anywhere
  int low_ = 0;
  unsigned span_ = 0;   // from the lowest member to the highest
  unsigned pitch_ = 0;  // from lane to lane in the row's vector
};

// Whether each lane's rows lie side by side in memory, in a square that can be transposed.
bool is_column(const VectorBuilder& builder, const RowAccess& access) {
  const analysis::Stride down = builder.shapes.of(access.pointer).y;
  return builder.all_active() && access.is_packed() && !access.is_contiguous() &&
         access.step != 0 && builder.tile.rows == builder.tile.width && down.step == access.size &&
         (down.exact || builder.job.facts.small_buffers || ir::is_block_memory(access.pointer));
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

Value* column_top(VectorBuilder& builder, const RowAccess& access, unsigned lane) {
  return builder.in_lane(access.pointer, 0, builder.getInt32(lane));
}

void store_columns(VectorBuilder& builder, StoreInst& store, const RowAccess& access) {
  Rows rows = map_to_vector<4>(seq(builder.tile.rows), [&](unsigned row) {
    return builder.vector(store.getValueOperand(), row);
  });
  for (auto [lane, column] : enumerate(transpose(builder, std::move(rows))))
    access.annotate(
        builder.CreateAlignedStore(column, column_top(builder, access, lane), Align(1)));
}

void load_columns(VectorBuilder& builder, LoadInst& load, const RowAccess& access) {
  Rows columns = map_to_vector<4>(seq(builder.tile.width), [&](unsigned lane) -> Value* {
    Value* top = column_top(builder, access, lane);
    return access.annotate(builder.CreateAlignedLoad(builder.widen(access.type), top, Align(1)));
  });
  builder.define(&load, transpose(builder, std::move(columns)));
}

}  // namespace

bool load_wide(VectorBuilder& builder, LoadInst& load, const RowAccess& access) {
  if (is_column(builder, access) && builder.uses(&CodeChoices::wide_access)) {
    load_columns(builder, load, access);
    return true;
  }
  auto structs = Structs::find(builder, load, access);
  if (structs) structs->load();
  return structs.has_value();
}

// The stores to a struct are held back until the last of them.
bool store_wide(VectorBuilder& builder, StoreInst& store, const RowAccess& access) {
  auto& held = builder.held_stores;
  if (held.empty()) {
    if (is_column(builder, access) && builder.uses(&CodeChoices::wide_access)) {
      store_columns(builder, store, access);
      return true;
    }
    const auto structs = Structs::find(builder, store, access);
    if (!structs) return false;
    held = structs->members();
  }
  if (held.back().instruction == &store) {
    Instruction& first = *std::exchange(held, {}).front().instruction;
    Structs::find(builder, first, RowAccess(builder, first))->store();
  }
  return true;
}

}  // namespace lanewise::cpu
