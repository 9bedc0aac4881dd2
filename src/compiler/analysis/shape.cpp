#include "analysis/shape.h"

#include <llvm/IR/Operator.h>

#include <bit>

namespace lanewise::analysis {

using namespace llvm;

namespace {

constexpr unsigned inexact_bits = 32;

Stride either(const Stride& a, const Stride& b) {
  return a.step == b.step ? Stride{a.step, a.exact && b.exact} : Stride::varying();
}

// a + b * factor, with wraparound.
Stride add_scaled(const Stride& a, const Stride& b, std::uint64_t factor) {
  if (!a.step || !b.step) return Stride::varying();
  bool shifted_out = std::countr_zero(factor) >= int(inexact_bits);
  return {std::int64_t(std::uint64_t(*a.step) + std::uint64_t(*b.step) * factor),
          a.exact && (b.exact || shifted_out)};
}

Shape add_scaled(const Shape& a, const Shape& b, std::uint64_t factor) {
  return {add_scaled(a.x, b.x, factor), add_scaled(a.y, b.y, factor),
          std::min(a.zeros, b.zeros + std::countr_zero(factor))};
}

// The bits in which a row's values differ, if counting along the row never carries out of them.
std::optional<std::uint64_t> counting_bits(const Shape& shape, unsigned width) {
  if (!shape.x.exact || *shape.x.step < 0 || *shape.x.step > INT32_MAX) return std::nullopt;
  auto step = std::uint64_t(*shape.x.step);
  if (step == 0) return 0;
  unsigned top = std::bit_width(step * (width - 1));
  if (top > shape.zeros) return std::nullopt;
  return maskTrailingOnes<std::uint64_t>(top) & -(step & -step);
}

class Transfer {
 public:
  Transfer(const Instruction& instruction, unsigned width,
           function_ref<Shape(const Value*)> shape_of)
      : instruction_(instruction), width_(width), shape_of_(shape_of) {}

  Shape result() const {
    if (isa<AllocaInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction_) ||
        (isa<CallBase>(instruction_) && instruction_.mayWriteToMemory())) {
      return Shape::varying();
    }
    Shape shape = by_opcode();
    for (Stride Shape::* axis : {&Shape::x, &Shape::y}) {
      if (all_of(instruction_.operands(),
                 [&](const Use& use) { return (shape_of_(use).*axis).is_uniform(); })) {
        shape.*axis = {};
      } else {
        shape.*axis = fit(shape.*axis);
      }
    }
    shape.zeros = shape.x.exact ? std::min(shape.zeros, bits_of(&instruction_)) : 0;
    return shape;
  }

 private:
  Shape operand(unsigned index) const { return shape_of_(instruction_.getOperand(index)); }

  std::optional<std::int64_t> constant() const {
    auto* value = dyn_cast<ConstantInt>(instruction_.getOperand(1));
    return value ? value->getValue().trySExtValue() : std::nullopt;
  }

  static unsigned bits_of(const Value* value) {
    return value->getType()->isPointerTy() ? 64 : value->getType()->getScalarSizeInBits();
  }

  Stride fit(const Stride& stride) const {
    unsigned bits = bits_of(&instruction_);
    if (!stride.step || stride.is_uniform()) return stride;
    if (!instruction_.getType()->isIntOrPtrTy() || bits < 8 || bits > 64) return Stride::varying();
    return {SignExtend64(*stride.step, bits), stride.exact || bits <= inexact_bits};
  }

  Shape by_opcode() const {
    const Shape zero{.zeros = 64};
    switch (instruction_.getOpcode()) {
      case Instruction::Add:
        return add_scaled(operand(0), operand(1), 1);
      case Instruction::Sub:
        return add_scaled(operand(0), operand(1), -1);
      case Instruction::Mul:
        if (auto factor = constant()) return add_scaled(zero, operand(0), *factor);
        return {Stride::varying(), Stride::varying(), operand(0).zeros + operand(1).zeros};
      case Instruction::Shl:
        if (auto amount = constant()) return add_scaled(zero, operand(0), 1ULL << (*amount & 63));
        return {Stride::varying(), Stride::varying(), operand(0).zeros};
      case Instruction::LShr:
      case Instruction::AShr:
        return shift_right();
      case Instruction::And:
        return mask();
      case Instruction::Or:
        if (cast<PossiblyDisjointInst>(instruction_).isDisjoint()) {
          return add_scaled(operand(0), operand(1), 1);
        }
        [[fallthrough]];
      case Instruction::Xor:
        if (constant() == -1 && instruction_.getOpcode() == Instruction::Xor) {
          return add_scaled({}, operand(0), -1);
        }
        return either_order(&Transfer::set_high_bits);
      case Instruction::UDiv:
      case Instruction::URem:
        return divide();
      case Instruction::ZExt:
      case Instruction::SExt:
        return extend(instruction_.getOperand(0));
      case Instruction::IntToPtr:
        return bits_of(instruction_.getOperand(0)) == 64 ? operand(0) : Shape::varying();
      case Instruction::Trunc:
      case Instruction::PtrToInt:
      case Instruction::AddrSpaceCast:
      case Instruction::Freeze:
        return operand(0);
      case Instruction::GetElementPtr:
        return address();
      case Instruction::ICmp:
        return compare();
      case Instruction::Select:
        return select();
      default:
        return Shape::varying();
    }
  }

  Shape either_order(Shape (Transfer::*rule)(const Shape&, const Shape&) const) const {
    return operand(0).x.is_uniform() ? (this->*rule)(operand(1), operand(0))
                                     : (this->*rule)(operand(0), operand(1));
  }

  Shape extend(const Value* narrow) const {
    Shape shape = shape_of_(narrow);
    unsigned bits = bits_of(narrow);
    auto loosen = [&](const Stride& stride) {
      if (stride.is_uniform()) return stride;
      return bits >= inexact_bits ? Stride{stride.step, false} : Stride::varying();
    };
    auto counting = counting_bits(shape, width_);
    bool never_wraps = counting && unsigned(std::bit_width(*counting)) < bits;
    return {never_wraps ? shape.x : loosen(shape.x), loosen(shape.y), shape.zeros};
  }

  Shape shift_right() const {
    Shape in = operand(0);
    auto amount = constant();
    unsigned bits = bits_of(&instruction_);
    if (!amount || *amount < 0 || *amount >= std::min(bits, 64U)) return Shape::varying();
    auto low_part = [&](const Stride& stride) {
      bool keeps_step = stride.exact && std::countr_zero(std::uint64_t(*stride.step)) >= *amount;
      return keeps_step && bits - *amount >= inexact_bits ? Stride{*stride.step >> *amount, false}
                                                          : Stride::varying();
    };
    Shape out{low_part(in.x), low_part(in.y), in.zeros - std::min<unsigned>(in.zeros, *amount)};
    if (auto counting = counting_bits(in, width_)) {
      if (*counting >> *amount == 0) {
        out.x = {};
      } else if (std::countr_zero(*counting) >= *amount && std::bit_width(*counting) < bits) {
        out.x = {*in.x.step >> *amount};
      }
    }
    return out;
  }

  Shape mask() const {
    Shape in = operand(0);
    Shape out{Stride::varying(), Stride::varying(), std::max(in.zeros, operand(1).zeros)};
    if (!constant()) return out;
    auto kept = std::uint64_t(*constant());
    auto low_part = [&](const Stride& stride) {
      if (!stride.step) return stride;
      unsigned fixed = std::countr_zero(std::uint64_t(*stride.step));
      if (!stride.exact) fixed = std::min(fixed, inexact_bits);
      if (unsigned(std::bit_width(kept)) <= fixed) return Stride{};
      bool keeps_low = std::countr_one(kept) >= int(inexact_bits);
      return keeps_low ? Stride{stride.step, false} : Stride::varying();
    };
    out.x = low_part(in.x);
    out.y = low_part(in.y);
    if (auto counting = counting_bits(in, width_)) {
      if ((*counting & kept) == 0) out.x = {};
      if ((*counting & kept) == *counting) out.x = in.x;
    }
    return out;
  }

  // `or` and `xor` with bits that are all above the ones that count.
  Shape set_high_bits(const Shape& counter, const Shape& bits) const {
    auto counting = counting_bits(counter, width_);
    bool keeps = counting && bits.x.is_uniform() && bits.zeros >= std::bit_width(*counting);
    return {keeps ? counter.x : Stride::varying(), Stride::varying(),
            std::min(counter.zeros, bits.zeros)};
  }

  // No row crosses a multiple of a divisor that has none of the bits that count.
  Shape divide() const {
    Shape out = set_high_bits(operand(0), operand(1));
    if (instruction_.getOpcode() == Instruction::URem) return out;
    return {out.x.exact ? Stride{} : Stride::varying(), Stride::varying()};
  }

  Shape compare() const {
    auto predicate = cast<ICmpInst>(instruction_).getPredicate();
    Shape bound = operand(1);
    if (ICmpInst::isGT(predicate) || ICmpInst::isLE(predicate)) {
      bound.zeros = constant() ? std::countr_one(std::uint64_t(*constant())) : 0;
    }
    auto counting = counting_bits(operand(0), width_);
    bool same = !ICmpInst::isEquality(predicate) && set_high_bits(operand(0), bound).x.exact &&
                std::bit_width(*counting) < bits_of(instruction_.getOperand(0));
    return {same ? Stride{} : Stride::varying(), Stride::varying()};
  }

  Shape address() const {
    SmallMapVector<Value*, APInt, 4> terms;
    APInt offset(64, 0);
    const DataLayout& layout = instruction_.getDataLayout();
    if (layout.getIndexTypeSizeInBits(instruction_.getType()) != 64 ||
        !cast<GEPOperator>(instruction_).collectOffset(layout, 64, terms, offset)) {
      return Shape::varying();
    }
    Shape sum = operand(0);
    for (const auto& [index, scale] : terms) {
      Shape term = bits_of(index) < 64 ? extend(index) : shape_of_(index);
      sum = add_scaled(sum, term, scale.getZExtValue());
    }
    sum.zeros = 0;
    return sum;
  }

  Shape select() const {
    if (auto* known = dyn_cast<ConstantInt>(instruction_.getOperand(0)))
      return operand(known->isOne() ? 1 : 2);
    Shape out = either(operand(1), operand(2));
    if (!operand(0).x.is_uniform()) out.x = Stride::varying();
    if (!operand(0).y.is_uniform()) out.y = Stride::varying();
    return out;
  }

  const Instruction& instruction_;
  unsigned width_;
  function_ref<Shape(const Value*)> shape_of_;
};

}  // namespace

Shape either(const Shape& a, const Shape& b) {
  Stride x = either(a.x, b.x);
  return {x, either(a.y, b.y), x.exact ? std::min(a.zeros, b.zeros) : 0};
}

Shape result_shape(const Instruction& instruction, unsigned width,
                   function_ref<Shape(const Value*)> shape_of) {
  return Transfer(instruction, width, shape_of).result();
}

}  // namespace lanewise::analysis
