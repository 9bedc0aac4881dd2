#include "cpu/vectorize/emit/interleave.h"

#include <llvm/Analysis/VectorUtils.h>

namespace lanewise::cpu {

using namespace llvm;

namespace {

// AVX2 shuffles cheaply only within each half of a register, and LLVM takes twice the instructions
// that are needed. So each half gets whole structs, and the squares in them are transposed.
class Squares {
 public:
  Squares(VectorBuilder& builder, Type* element, unsigned fields)
      : builder_(builder),
        side_(element->isPointerTy() ? 1 : 128 / element->getPrimitiveSizeInBits()),
        fields_(fields) {}

  bool pay() const {
    return builder_.target.register_bits == 256 && (side_ == 2 || side_ == 4) && fields_ >= 4 &&
           fields_ % side_ == 0 && builder_.tile.width % (2 * side_) == 0;
  }

  SmallVector<Value*> take_apart(Value* structs) const {
    SmallVector<SmallVector<Value*>> parts(fields_);
    for_each_square([&](unsigned lane, unsigned field) {
      const auto rows = map_to_vector(
          seq(side_), [&](unsigned row) { return pick(structs, places_of(lane + row, field)); });
      for (auto [index, column] : enumerate(transpose(rows)))
        parts[field + index].push_back(column);
    });
    return map_to_vector(parts, [&](const auto& part) { return builder_.join(part); });
  }

  Value* put_together(ArrayRef<Value*> fields) const {
    SmallVector<Value*> rows;
    SmallVector<int> sources(std::size_t{fields_} * builder_.tile.width);
    int next = 0;
    for_each_square([&](unsigned lane, unsigned field) {
      const auto columns = map_to_vector(fields.slice(field, side_), [&](Value* values) {
        return builder_.slice(values, lane, 2 * side_);
      });
      for (auto [index, row] : enumerate(transpose(columns))) {
        rows.push_back(row);
        for (const int place : places_of(lane + index, field)) sources[place] = next++;
      }
    });
    return builder_.CreateShuffleVector(builder_.join(rows), sources);
  }

 private:
  void for_each_square(function_ref<void(unsigned lane, unsigned field)> body) const {
    for (unsigned lane = 0; lane < builder_.tile.width; lane += 2 * side_) {
      for (unsigned field = 0; field < fields_; field += side_) body(lane, field);
    }
  }

  // Of a register's elements among the structs.
  SmallVector<int> places_of(unsigned lane, unsigned field) const {
    return map_to_vector<12>(seq(2 * side_), [&](unsigned index) {
      return int((lane + index / side_ * side_) * fields_ + field + index % side_);
    });
  }

  // A load can fill half a register, which leaves the units that shuffle free for the squares.
  Value* pick(Value* structs, SmallVector<int> places) const {
    const int length = int(cast<FixedVectorType>(structs->getType())->getNumElements());
    const auto* whole = dyn_cast<LoadInst>(structs);
    if (!whole || places.back() >= length) {
      std::ranges::replace_if(places, [&](int place) { return place >= length; }, PoisonMaskElem);
      return builder_.CreateShuffleVector(structs, places);
    }
    Type* element = structs->getType()->getScalarType();
    const auto half = [&](int first) {
      LoadInst* load = builder_.CreateAlignedLoad(
          FixedVectorType::get(element, side_),
          builder_.CreateConstGEP1_32(element, whole->getOperand(0), first), Align(1));
      load->setAAMetadata(whole->getAAMetadata());
      return load;
    };
    return builder_.join({half(places.front()), half(places[side_])});
  }

  SmallVector<Value*> transpose(ArrayRef<Value*> square) const {
    SmallVector<Value*> rows = map_to_vector<6>(square, [&](Value* row) { return pin(row); });
    for (unsigned round = 1; round < side_; round *= 2) {
      const SmallVector<Value*> before = rows;
      for (auto [index, row] : enumerate(rows)) {
        const auto unpack = map_to_vector(seq(2 * side_), [&](unsigned place) {
          return int(place % 2 * 2 * side_ + place / side_ * side_ + index % 2 * side_ / 2 +
                     place % side_ / 2);
        });
        row =
            builder_.CreateShuffleVector(before[index / 2], before[index / 2 + side_ / 2], unpack);
      }
    }
    return map_to_vector<6>(rows, [&](Value* row) { return pin(row); });
  }

  // The fence emits no code, but keeps LLVM from merging the shuffles on its two sides.
  Value* pin(Value* row) const {
    Type* floats =
        row->getType()->getWithNewType(side_ == 2 ? builder_.getDoubleTy() : builder_.getFloatTy());
    return builder_.CreateBitCast(
        builder_.CreateArithmeticFence(builder_.CreateBitCast(row, floats), floats),
        row->getType());
  }

  VectorBuilder& builder_;
  unsigned side_;
  unsigned fields_;
};

}  // namespace

SmallVector<Value*> deinterleave(VectorBuilder& builder, Value* structs, unsigned fields) {
  const Squares squares(builder, structs->getType()->getScalarType(), fields);
  if (squares.pay()) return squares.take_apart(structs);
  return map_to_vector<6>(seq(fields), [&](unsigned field) {
    return builder.CreateShuffleVector(structs,
                                       createStrideMask(field, fields, builder.tile.width));
  });
}

Value* interleave(VectorBuilder& builder, ArrayRef<Value*> fields) {
  const Squares squares(builder, fields.front()->getType()->getScalarType(), fields.size());
  if (squares.pay()) return squares.put_together(fields);
  // LLVM shuffles other lengths than powers of two element by element.
  SmallVector<Value*> padded(fields);
  padded.resize(std::bit_ceil(fields.size()), PoisonValue::get(fields.front()->getType()));
  auto sources = createInterleaveMask(builder.tile.width, fields.size());
  sources.resize(padded.size() * builder.tile.width, PoisonMaskElem);
  return builder.CreateShuffleVector(builder.join(padded), sources);
}

}  // namespace lanewise::cpu
