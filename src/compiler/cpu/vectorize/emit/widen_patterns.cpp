// The vector forms of a warp's accesses in a known pattern: one access for each row, and a shuffle.

#include <bit>

#include "cpu/matrix/warp_access.h"
#include "cpu/vectorize/emit/vector_builder.h"

namespace lanewise::cpu {

using namespace llvm;

namespace {

// The fewest aligned pieces of one length that hold some spots, one piece for each row.
struct Pieces {
  explicit Pieces(ArrayRef<Spot> spots) {
    for (const Spot& spot : spots) {
      const Spot& other = *find_if(spots, [&](const Spot& each) {
        return each.row == spot.row && each.owner == spot.owner;
      });
      length = std::max(length, std::bit_ceil((spot.column ^ other.column) + 1));
    }
    for (const Spot& spot : spots) {
      const Spot start{spot.row, spot.column & ~(length - 1), spot.owner};
      const auto index = static_cast<unsigned>(find(starts, start) - starts.begin());
      if (index == starts.size()) starts.push_back(start);
      positions.push_back(int(index * length + spot.column - start.column));
    }
  }

  unsigned length = 1;
  SmallVector<Spot> starts;
  SmallVector<int> positions;  // of each spot, with the pieces laid end to end
};

Value* address_of(VectorBuilder& builder, const WarpAccess& access, const Spot& spot) {
  const unsigned width = builder.tile.width;
  Value* base = builder.in_lane(access.matrix.address, spot.owner / width,
                                builder.getInt32(spot.owner % width));
  Value* row_bytes = builder.in_first_lane(access.matrix.row_bytes, 0);
  Value* row = builder.CreatePtrAdd(base, builder.CreateMul(row_bytes, builder.getInt64(spot.row)));
  return builder.CreateConstGEP1_32(access.type, row, spot.column);
}

Value* load_spots(VectorBuilder& builder, const WarpAccess& access, ArrayRef<Spot> spots) {
  const Pieces pieces(spots);
  Type* type = FixedVectorType::get(access.type, pieces.length);
  const auto loaded = map_to_vector(pieces.starts, [&](const Spot& start) -> Value* {
    return builder.CreateAlignedLoad(pieces.length == 1 ? access.type : type,
                                     address_of(builder, access, start), Align(1));
  });
  if (pieces.length > 1) return builder.CreateShuffleVector(builder.join(loaded), pieces.positions);
  Value* gathered = PoisonValue::get(FixedVectorType::get(access.type, spots.size()));
  for (auto [index, value] : enumerate(loaded)) {
    gathered = builder.CreateInsertElement(gathered, value, index);
  }
  return builder.CreateShuffleVector(gathered, pieces.positions);
}

void store(VectorBuilder& builder, const WarpAccess& access) {
  Value* values = builder.join(map_to_vector(
      seq(builder.tile.rows), [&](unsigned row) { return builder.vector(access.stored, row); }));
  const Pieces pieces(access.pattern);
  SmallVector<int> lanes(pieces.starts.size() * pieces.length, PoisonMaskElem);
  for (auto [lane, position] : enumerate(pieces.positions)) lanes[position] = int(lane);
  for (auto [index, start] : enumerate(pieces.starts)) {
    const auto sources = ArrayRef(lanes).slice(index * pieces.length, pieces.length);
    const auto is_stored =
        map_to_vector(sources, [&](int lane) -> Constant* { return builder.getInt1(lane >= 0); });
    builder.CreateMaskedStore(builder.CreateShuffleVector(values, sources),
                              address_of(builder, access, start), Align(1),
                              ConstantVector::get(is_stored));
  }
}

}  // namespace

void widen_warp_access(VectorBuilder& builder, CallInst& call) {
  const WarpAccess access(call);
  if (access.stored) return store(builder, access);
  // A register at a time, so that LLVM sees each broadcast.
  const unsigned width = builder.tile.width;
  const unsigned step = std::clamp(builder.target.register_bits / 32, 8U, 16U);
  builder.define(&call, [&](unsigned row) {
    SmallVector<Value*> parts;
    for (unsigned first = 0; first < width; first += step) {
      parts.push_back(
          load_spots(builder, access,
                     ArrayRef(access.pattern).slice(row * width + first, std::min(step, width))));
    }
    return builder.join(parts);
  });
}

}  // namespace lanewise::cpu
