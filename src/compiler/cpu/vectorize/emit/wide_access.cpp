#include "cpu/vectorize/emit/wide_access.h"

#include <llvm/Analysis/VectorUtils.h>

#include "cpu/vectorize/emit/interleave.h"
#include "cpu/vectorize/emit/lane_offsets.h"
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
      // Without mask registers, a store must be of most fields to beat one lane at a time.
      pays = !needs_mask || builder.target.has_mask_registers ||
             (builder.target.has_masked_access(access.size) &&
              (is_load ||
               (2 * count >= most && (!builder.all_active() || access.may_touch_neighbours()))));
    } else {
      pays = count > 1 && !builder.job.is_compact && (is_load || count == structs.span_);
    }
    if (!pays || !builder.uses(&CodeChoices::wide_access)) return std::nullopt;
    return structs;
  }

  const SmallVector<FieldAccess>& members() const { return members_; }

  void load() {
    const unsigned rows = builder_.row_count(members_.front().instruction);
    const auto fields = map_to_vector(seq(rows), [&](unsigned row) {
      return take_apart(is_array_ ? load_array(row) : load_apart(row));
    });
    for (const FieldAccess& member : members_) {
      builder_.define(member.instruction, [&](unsigned row) {
        return builder_.reinterpret(fields[rows == 1 ? 0 : row][member.field - low_],
                                    member.instruction->getType());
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
      Value* whole = interleave(builder_, fields);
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

  // Whether each struct is aligned to its size, as a float4 is. All of it can then be loaded.
  bool is_aligned() const {
    const FieldAccess& lowest = *std::ranges::min_element(members_, {}, &FieldAccess::field);
    return isPowerOf2_32(pitch_) &&
           getLoadStoreAlignment(lowest.instruction) >= pitch_ * access_.size;
  }

  // Whether each struct is loaded as one integer, from which shifts take the fields.
  bool is_word() const { return pitch_ * access_.size == 4 && (is_aligned() || !is_array_); }

  SmallVector<Value*> take_apart(Value* whole) const {
    if (!is_word()) return deinterleave(builder_, whole, pitch_);
    const unsigned bits = 8 * access_.size;
    Value* words = builder_.CreateBitCast(whole, builder_.widen(builder_.getInt32Ty()));
    return map_to_vector<6>(seq(pitch_), [&](unsigned field) {
      return builder_.CreateTrunc(builder_.CreateLShr(words, field * bits),
                                  builder_.widen(builder_.getIntNTy(bits)));
    });
  }

  Value* lowest_field(Value* address) const {
    return builder_.CreatePtrAdd(address, builder_.getInt64(low_ * access_.size));
  }

  // LLVM takes a vector of three or five registers apart into single elements, so such accesses,
  // and masked ones, are made a register at a time.
  unsigned piece_length() const {
    return std::min<unsigned>(builder_.target.register_bits / 8 / access_.size, width_);
  }

  // The elements of a piece of the row's vector that belong to the members in those lanes.
  Value* element_mask(Value* lanes, unsigned first) const {
    SmallVector<int> owners;
    SmallVector<Constant*> is_member;
    for (unsigned element = first; element < first + piece_length(); ++element) {
      owners.push_back(int(element / pitch_));
      is_member.push_back(builder_.getInt1(is_contained(
          map_range(members_, std::mem_fn(&FieldAccess::field)), low_ + int(element % pitch_))));
    }
    return builder_.CreateAnd(builder_.CreateShuffleVector(lanes, owners),
                              ConstantVector::get(is_member));
  }

  Value* element_address(Value* address, unsigned element) const {
    return builder_.CreateConstGEP1_32(access_.type, address, element);
  }

  Value* load_pieces(function_ref<Value*(unsigned first)> load) const {
    SmallVector<Value*> pieces;
    for (unsigned first = 0; first < pitch_ * width_; first += piece_length())
      pieces.push_back(load(first));
    pieces.resize(std::bit_ceil(pieces.size()), PoisonValue::get(pieces.front()->getType()));
    return builder_.join(pieces);
  }

  Value* load_array(unsigned row) const {
    Value* lanes = builder_.mask_for(members_.front().instruction, row);
    Value* address = lowest_field(access_.start(row, lanes));
    const auto load = [&](unsigned first, unsigned length) -> Value* {
      return access_.annotate(
          builder_.CreateAlignedLoad(vector_of(length), element_address(address, first), Align(1)));
    };
    const auto load_some = [&] {
      return load_pieces([&](unsigned first) {
        return access_.load_some(element_address(address, first), element_mask(lanes, first));
      });
    };
    const bool is_whole = is_aligned() || span_ == pitch_;
    const bool needs_mask =
        !builder_.all_active() || (!is_whole && builder_.target.has_mask_registers);
    if (needs_mask && !access_.may_touch_neighbours()) return load_some();
    const unsigned length = is_whole || access_.may_touch_neighbours()
                                ? pitch_ * width_
                                : pitch_ * (width_ - 1) + span_;
    if (isPowerOf2_32(length) || access_.size < 4) return load(0, length);
    return load_pieces([&](unsigned first) {
      if (first + piece_length() <= length) return load(first, piece_length());
      return access_.load_some(element_address(address, first), element_mask(lanes, first));
    });
  }

  void store_array(unsigned row, Value* whole) const {
    Value* lanes = builder_.row_mask(row);
    Value* address = lowest_field(access_.start(row, lanes));
    const bool is_masked = !builder_.all_active() || members_.size() < pitch_;
    const unsigned length = is_masked || (access_.size >= 4 && !isPowerOf2_32(pitch_))
                                ? piece_length()
                                : pitch_ * width_;
    SmallVector<Value*> pieces;
    for (unsigned first = 0; first < pitch_ * width_; first += length)
      pieces.push_back(builder_.slice(whole, first, length));
    if (!is_masked &&
        is_streamed(builder_, *cast<StoreInst>(members_.front().instruction), access_))
      return stream_row(builder_, access_, address, pieces);
    for (const auto [index, piece] : enumerate(pieces)) {
      Value* place = element_address(address, index * length);
      if (is_masked) {
        access_.store_some(place, element_mask(lanes, index * length), piece);
      } else {
        access_.annotate(builder_.CreateAlignedStore(piece, place, Align(1)));
      }
    }
  }

  void for_each_struct(unsigned row, function_ref<void(Value* address)> body) const {
    if (!builder_.all_active()) {
      return for_each_safe_address(builder_, access_, row,
                                   [&](Value* address) { body(lowest_field(address)); });
    }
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
      Type* part = is_aligned() ? word : builder_.getIntNTy(8 * span_ * access_.size);
      return builder_.CreateZExt(
          access_.annotate(builder_.CreateAlignedLoad(part, lowest_field(in[0]), Align(1))), word);
    };
    Value* lanes = builder_.mask_for(members_.front().instruction, row);
    return for_each_lane(builder_, row, lanes, access_.pointer, word, load, builder_.all_active());
  }

  Value* load_apart(unsigned row) const {
    if (is_word()) return load_words(row);
    const auto load = [&] {
      SmallVector<Value*> parts;
      for_each_struct(row, [&](Value* address) {
        Type* type = vector_of(is_aligned() ? pitch_ : span_);
        Value* part = access_.annotate(builder_.CreateAlignedLoad(type, address, Align(1)));
        parts.push_back(builder_.slice(part, 0, pitch_));
      });
      return builder_.join(parts);
    };
    return builder_.row_count(&access_.instruction) == 1 ? load()
                                                         : builder_.if_row_active(row, load);
  }

  void store_some_apart(unsigned row, Value* whole) const {
    AllocaInst* structs = ir::emit_variable(builder_, whole->getType());
    structs->setAlignment(Align(builder_.target.register_bits / 8));
    builder_.CreateAlignedStore(whole, structs, structs->getAlign());
    for_each_set_bit(builder_, builder_.row_mask(row), [&](Value* lane) {
      Value* part = builder_.CreateAlignedLoad(
          vector_of(span_), builder_.CreateGEP(vector_of(pitch_), structs, lane), Align(1));
      Value* address = lowest_field(address_in_lane(builder_, access_.pointer, row, lane));
      access_.annotate(builder_.CreateAlignedStore(part, address, Align(1)));
    });
  }

  void store_apart(unsigned row, Value* whole) const {
    if (!builder_.all_active()) return store_some_apart(row, whole);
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
