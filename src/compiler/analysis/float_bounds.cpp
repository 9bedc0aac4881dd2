#include "analysis/float_bounds.h"

#include <cmath>

#include "ir/rewrite.h"

namespace lanewise::analysis {
namespace {

using namespace llvm;
using Bounds = std::optional<FloatBounds>;

constexpr unsigned most_values = 200;
constexpr double largest = 1e30;    // so no result is infinite, or NaN
constexpr double smallest = 1e-30;  // anything smaller may be flushed to zero
constexpr double rounding = 1e-6;

Bounds rounded(std::initializer_list<double> ends) {
  const auto down = [](double end) {
    if (std::abs(end) < smallest) return end < 0 ? -smallest : 0.0;
    return end - std::abs(end) * rounding;
  };
  if (!all_of(ends, [](double end) { return std::abs(end) < largest; })) return std::nullopt;
  return FloatBounds{down(std::min(ends)), -down(-std::max(ends))};
}

Bounds sum(const Bounds& a, const Bounds& b) {
  return a && b ? rounded({a->low + b->low, a->high + b->high}) : Bounds();
}

Bounds product(const Bounds& a, const Bounds& b) {
  if (!a || !b) return std::nullopt;
  return rounded({a->low * b->low, a->low * b->high, a->high * b->low, a->high * b->high});
}

Bounds negated(const Bounds& a) { return a ? FloatBounds{-a->high, -a->low} : Bounds(); }

// It ignores a NaN, so one operand's bounds are enough.
Bounds maximum(const Bounds& a, const Bounds& b) {
  if (a && b) return FloatBounds{std::max(a->low, b->low), std::max(a->high, b->high)};
  return a || b ? FloatBounds{(a ? a : b)->low, HUGE_VAL} : Bounds();
}

Bounds minimum(const Bounds& a, const Bounds& b) {
  return negated(maximum(negated(a), negated(b)));
}

class Finder {
 public:
  Bounds of(const Value* value) {
    if (++visits_ > most_values ||
        !(value->getType()->isFloatTy() || value->getType()->isDoubleTy()))
      return std::nullopt;
    if (const auto* constant = dyn_cast<ConstantFP>(value))
      return rounded({constant->getValueAPF().convertToDouble()});
    const auto* instruction = dyn_cast<Instruction>(value);
    return instruction ? of_operation(*instruction) : Bounds();
  }

 private:
  Bounds of_operation(const Instruction& instruction) {
    const auto in = [&](unsigned index) { return of(instruction.getOperand(index)); };
    switch (instruction.getOpcode()) {
      case Instruction::UIToFP:
      case Instruction::SIToFP: {
        const KnownBits known =
            computeKnownBits(instruction.getOperand(0), instruction.getDataLayout());
        const bool is_signed = isa<SIToFPInst>(instruction);
        return is_signed ? rounded({known.getSignedMinValue().signedRoundToDouble(),
                                    known.getSignedMaxValue().signedRoundToDouble()})
                         : rounded({0, known.getMaxValue().roundToDouble()});
      }
      case Instruction::FAdd:
        return sum(in(0), in(1));
      case Instruction::FSub:
        return sum(in(0), negated(in(1)));
      case Instruction::FMul:
        return product(in(0), in(1));
      case Instruction::FDiv: {
        const Bounds divisor = in(1);
        if (!divisor || divisor->low <= 0) return std::nullopt;
        return product(in(0), rounded({1 / divisor->low, 1 / divisor->high}));
      }
      case Instruction::Select:
        return of_choice(cast<SelectInst>(instruction));
      default:
        return of_call(instruction);
    }
  }

  // In `x > c ? x : c`, a NaN gives the bound.
  Bounds of_choice(const SelectInst& choice) {
    const Bounds a = of(choice.getTrueValue());
    const Bounds b = of(choice.getFalseValue());
    const auto* compare = dyn_cast<FCmpInst>(choice.getCondition());
    if (b && compare && compare->getOperand(0) == choice.getTrueValue() &&
        compare->getOperand(1) == choice.getFalseValue()) {
      if (compare->getPredicate() == FCmpInst::FCMP_OGT) return maximum(a, b);
      if (compare->getPredicate() == FCmpInst::FCMP_OLT) return minimum(a, b);
    }
    return a && b ? FloatBounds{std::min(a->low, b->low), std::max(a->high, b->high)} : Bounds();
  }

  Bounds of_call(const Instruction& call) {
    const auto in = [&](unsigned index) { return of(call.getOperand(index)); };
    switch (ir::intrinsic_of(call)) {
      case Intrinsic::fma:
        return sum(product(in(0), in(1)), in(2));
      case Intrinsic::maxnum:
      case Intrinsic::maximumnum:
        return maximum(in(0), in(1));
      case Intrinsic::minnum:
      case Intrinsic::minimumnum:
        return minimum(in(0), in(1));
      case Intrinsic::sqrt: {
        const Bounds a = in(0);
        return a ? rounded({std::sqrt(a->low), std::sqrt(a->high)}) : a;
      }
      case Intrinsic::floor:
      case Intrinsic::ceil:
      case Intrinsic::trunc:
      case Intrinsic::rint:
      case Intrinsic::nearbyint:
      case Intrinsic::roundeven:
      case Intrinsic::round: {
        const Bounds a = in(0);
        return a ? FloatBounds{std::floor(a->low), std::ceil(a->high)} : a;
      }
      default:
        return std::nullopt;
    }
  }

  unsigned visits_ = 0;
};

}  // namespace

std::optional<FloatBounds> find_bounds(const Value& value) { return Finder().of(&value); }

}  // namespace lanewise::analysis
