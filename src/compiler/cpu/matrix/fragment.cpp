#include "cpu/matrix/fragment.h"

namespace lanewise::cpu {

using namespace llvm;
using widen::warp_size;

std::optional<Element> Element::named(LLVMContext& context, StringRef name) {
  if (name == "f16") return Element{Type::getHalfTy(context)};
  if (name == "bf16") return Element{Type::getBFloatTy(context)};
  if (name == "f32") return Element{Type::getFloatTy(context)};
  if (name == "tf32") return Element{.type = Type::getFloatTy(context), .is_tf32 = true};
  if (name == "f64") return Element{Type::getDoubleTy(context)};
  if (!is_contained({"b1", "s4", "u4", "s8", "u8", "s32"}, name)) return std::nullopt;
  return Element{Type::getIntNTy(context, std::stoi(name.drop_front().str())), name[0] == 's'};
}

Layout linear_layout(unsigned rows, unsigned columns) {
  Layout layout;
  for (unsigned first = 0; first < rows * columns; first += warp_size) {
    layout.push_back(make_pattern(
        [&](unsigned lane) { return Spot{(first + lane) / columns, (first + lane) % columns}; }));
  }
  return layout;
}

Layout striped_layout(unsigned rows, unsigned columns, unsigned run) {
  Layout layout;
  for (unsigned left = 0; left < columns; left += 4 * run) {
    for (unsigned top = 0; top < rows; top += 8) {
      for (unsigned index = 0; index < run; ++index) {
        layout.push_back(make_pattern(
            [&](unsigned lane) { return Spot{top + lane / 4, left + lane % 4 * run + index}; }));
      }
    }
  }
  return layout;
}

Layout transposed(Layout layout) {
  for (Pattern& pattern : layout) {
    for (Spot& spot : pattern) std::swap(spot.row, spot.column);
  }
  return layout;
}

Values unpack(IRBuilderBase& builder, ArrayRef<Value*> registers, const Element& element) {
  Values values;
  for (Value* whole : registers) {
    whole = builder.CreateBitCast(whole, builder.getIntNTy(std::max(32U, element.bits())));
    for (unsigned index = 0; index < element.per_register(); ++index) {
      Value* bits = builder.CreateTrunc(builder.CreateLShr(whole, index * element.bits()),
                                        builder.getIntNTy(element.bits()));
      values.push_back(builder.CreateBitCast(bits, element.type));
    }
  }
  return values;
}

Values pack(IRBuilderBase& builder, ArrayRef<Value*> values, const Element& element) {
  Values registers;
  for (auto [index, value] : enumerate(values)) {
    Value* bits =
        builder.CreateZExt(builder.CreateBitCast(value, builder.getIntNTy(element.bits())),
                           builder.getIntNTy(std::max(32U, element.bits())));
    if (const unsigned shift = index % element.per_register() * element.bits()) {
      bits = builder.CreateOr(registers.pop_back_val(), builder.CreateShl(bits, shift));
    }
    registers.push_back(bits);
  }
  return registers;
}

}  // namespace lanewise::cpu
