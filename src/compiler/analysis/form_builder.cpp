#include "analysis/form_builder.h"

#include <llvm/Analysis/ConstantFolding.h>

namespace lanewise::analysis {

using namespace llvm;

Affine FormBuilder::build() {
  const std::optional<Affine> form = by_operation();
  return form && form->is_tame() ? *form : unknown(Interval::of_type(bits(), /*is_signed=*/true));
}

std::optional<Affine> FormBuilder::by_operation() {
  if (auto known = folded()) return known;
  if (auto known = decided()) return known;
  if (const auto* phi = dyn_cast<PHINode>(&instruction_)) return join(*phi);
  if (isa<SelectInst>(instruction_)) return selection();
  if (const auto* call = dyn_cast<MinMaxIntrinsic>(&instruction_)) return extremum(*call);
  if (!all_of(instruction_.operands(), [&](const Use& in) { return launch_.form(in); })) {
    return std::nullopt;
  }
  switch (instruction_.getOpcode()) {
    case Instruction::Add:
      return operand(0) + operand(1);
    case Instruction::Sub:
      return operand(0) - operand(1);
    case Instruction::Mul:
      return product();
    case Instruction::Or:
      return joined_bits();
    case Instruction::Trunc:
    case Instruction::AddrSpaceCast:
      return operand(0);
    case Instruction::SExt:
    case Instruction::ZExt:
      return extended(instruction_.getOperand(0), isa<SExtInst>(instruction_));
    case Instruction::GetElementPtr:
      return address();
    default:
      return instruction_.isBinaryOp() && operand(1).is_constant() ? by_constant() : std::nullopt;
  }
}

std::optional<Affine> FormBuilder::folded() const {
  if (!instruction_.isBinaryOp()) return std::nullopt;
  SmallVector<Constant*, 2> operands;
  for (const Value* value : instruction_.operands()) {
    const std::optional<Affine> form = launch_.form(value);
    if (!form || !form->is_constant()) return std::nullopt;
    const APInt bits_of_value = APInt(64, static_cast<std::uint64_t>(form->constant)).trunc(bits());
    operands.push_back(ConstantInt::get(value->getType(), bits_of_value));
  }
  const Constant* result = ConstantFoldBinaryOpOperands(instruction_.getOpcode(), operands[0],
                                                        operands[1], instruction_.getDataLayout());
  return isa_and_nonnull<ConstantInt>(result) ? launch_.form(result) : std::nullopt;
}

std::optional<Affine> FormBuilder::decided() const {
  if (!isa<ICmpInst>(instruction_)) return std::nullopt;
  const Condition holds = launch_.condition(&instruction_, true, facts_);
  if (holds.is_certain()) return Affine(1);
  return holds.is_possible ? std::nullopt : std::optional(Affine(0));
}

std::optional<Affine> FormBuilder::product() {
  for (const unsigned side : {0, 1}) {
    const Affine factor = operand(side);
    if (factor.is_constant() && magnitude(factor.constant) <= Wide{1} << 48) {
      return operand(1 - side) * factor.constant;
    }
  }
  return std::nullopt;
}

// `high << bits | low` is a sum.
std::optional<Affine> FormBuilder::joined_bits() const {
  for (const unsigned side : {0, 1}) {
    const Affine high = operand(side);
    const Interval low = atoms_.range(operand(1 - side), facts_);
    Wide used = high.constant;
    for (const Affine::Term& term : high.terms) used |= term.coefficient;
    if (low.low >= 0 && low.high < (used & -used)) return operand(0) + operand(1);
  }
  return std::nullopt;
}

std::optional<Affine> FormBuilder::by_constant() {
  const Wide right = launch_.number(instruction_.getOperand(1), true, {})->constant;
  const Wide power = right >= 0 && right < std::min(bits(), 48U) ? Wide{1} << right : 0;
  switch (instruction_.getOpcode()) {
    case Instruction::Shl:
      return power ? std::optional(operand(0) * power) : std::nullopt;
    case Instruction::LShr:
    case Instruction::AShr:
      return division(power, instruction_.getOpcode() == Instruction::AShr, false);
    case Instruction::UDiv:
    case Instruction::SDiv:
      return division(right, instruction_.getOpcode() == Instruction::SDiv, false);
    case Instruction::URem:
    case Instruction::SRem:
      return division(right, instruction_.getOpcode() == Instruction::SRem, true);
    case Instruction::And:
      if (right < 0) {
        const std::optional<Affine> low =
            isMask_64(~right) ? division(-right, false, true) : std::nullopt;
        return low ? std::optional(operand(0) - *low) : std::nullopt;
      }
      if (isMask_64(right)) {
        if (auto remainder = division(right + 1, false, true)) return remainder;
      }
      return unknown({0, right});
    default:
      return std::nullopt;
  }
}

std::optional<Affine> FormBuilder::division(Wide divisor, bool is_signed, bool wants_remainder) {
  if (divisor <= 0 || divisor > Wide{1} << 48) return std::nullopt;
  const Affine dividend = extended(instruction_.getOperand(0), is_signed);
  if (atoms_.range(dividend, facts_).low < 0) {
    if (!wants_remainder) return std::nullopt;
    return unknown({1 - divisor, divisor - 1}, atoms_.typical(dividend));
  }
  Affine quotient;
  for (const auto& [atom, coefficient] : dividend.terms) {
    if (coefficient % divisor == 0)
      quotient = quotient + Affine::of(atom) * (coefficient / divisor);
  }
  const Affine rest = dividend - quotient * divisor;
  const Interval range = atoms_.range(rest, facts_);
  if (floor_div(range.low, divisor) == floor_div(range.high, divisor)) {
    quotient = quotient + floor_div(range.low, divisor);
  } else {
    if (rest == Affine::of(subindex::thread_x_low) && launch_.wanted_split_ == 0 &&
        launch_.values_.block[0] % divisor == 0) {
      launch_.wanted_split_ = divisor;
    }
    quotient = Affine::of(atoms_.quotient(dividend, divisor));
  }
  return wants_remainder ? dividend - quotient * divisor : quotient;
}

std::optional<Affine> FormBuilder::address() {
  SmallMapVector<Value*, APInt, 4> indices;
  APInt constant(64, 0);
  const DataLayout& layout = instruction_.getDataLayout();
  if (layout.getIndexTypeSizeInBits(instruction_.getType()) != 64 ||
      !cast<GEPOperator>(instruction_).collectOffset(layout, 64, indices, constant)) {
    return std::nullopt;
  }
  Affine offset = operand(0) + constant.getSExtValue();
  for (const auto& [index, scale] : indices) {
    if (!scale.isSignedIntN(48)) return std::nullopt;
    offset = offset + extended(index, /*is_signed=*/true) * scale.getSExtValue();
  }
  return offset;
}

std::optional<Affine> FormBuilder::extremum(const MinMaxIntrinsic& call) {
  const Affine a = extended(call.getLHS(), call.isSigned());
  const Affine b = extended(call.getRHS(), call.isSigned());
  const bool is_minimum = ICmpInst::isLT(call.getPredicate());
  if (atoms_.implies(facts_, a - b)) return is_minimum ? a : b;
  if (atoms_.implies(facts_, b - a)) return is_minimum ? b : a;
  const Interval x = atoms_.range(a, facts_);
  const Interval y = atoms_.range(b, facts_);
  const auto pick = [&](Wide p, Wide q) { return is_minimum ? std::min(p, q) : std::max(p, q); };
  const Affine excess = is_minimum ? a - b : b - a;
  return near(x.width() >= y.width() ? a : b, {pick(x.low, y.low), pick(x.high, y.high)},
              {{a, facts_ + Facts{excess}}, {b, facts_ + Facts{excess * -1}}});
}

std::optional<Affine> FormBuilder::selection() {
  SmallVector<Choice, 2> choices;
  for (const bool outcome : {true, false}) {
    const Condition when = launch_.condition(instruction_.getOperand(0), outcome, facts_);
    if (!when.is_possible) continue;
    choices.push_back({instruction_.getOperand(outcome ? 1 : 2), facts_ + when.facts});
  }
  return one_of(choices);
}

std::optional<Affine> FormBuilder::join(const PHINode& phi) {
  const KernelSummary& kernel = launch_.kernel_;
  if (const Value* step = kernel.steps.lookup(&phi)) {
    const Loop* loop = kernel.loops.getLoopFor(phi.getParent());
    const auto first = launch_.form(phi.getIncomingValueForBlock(loop->getLoopPreheader()));
    const auto stride = launch_.number(step, /*is_signed=*/true, facts_);
    if (!first || !stride || !stride->is_constant()) return std::nullopt;
    return *first + Affine::of(launch_.counter(loop).atom) * stride->constant;
  }
  SmallVector<Choice, 2> choices;
  for (const BasicBlock* from : phi.blocks()) {
    if (kernel.loops.isLoopHeader(phi.getParent()) || !launch_.reach_.contains(from)) {
      return std::nullopt;
    }
    const Condition when = launch_.edge(*from, *phi.getParent());
    if (when.is_possible) choices.push_back({phi.getIncomingValueForBlock(from), when.facts});
  }
  return one_of(choices);
}

std::optional<Affine> FormBuilder::one_of(ArrayRef<Choice> choices) {
  if (choices.empty()) return std::nullopt;
  std::optional<Affine> first = launch_.form(choices.front().value);
  if (all_of(choices, [&](const Choice& choice) { return launch_.form(choice.value) == first; })) {
    return first;
  }
  std::optional<Interval> all;
  SmallVector<Number, 2> numbers;
  Affine usual;
  Wide widest = -1;
  for (const auto& [value, facts] : choices) {
    const std::optional<Affine> number = launch_.number(value, /*is_signed=*/true, facts);
    if (!number) return std::nullopt;
    numbers.push_back({*number, facts});
    const Interval range = atoms_.range(*number, facts);
    all = all.value_or(range).hull(range);
    if (range.width() > widest) usual = *number;
    widest = std::max(widest, range.width());
  }
  const auto exact = numbers.size() == 2 ? between_two(numbers[0], numbers[1]) : std::nullopt;
  return exact ? *exact : near(usual, *all, numbers);
}

// `side ? last : 0` is `side * last`, if an index has only those two values.
std::optional<Affine> FormBuilder::between_two(const Number& a, const Number& b) const {
  const Affine gap = b.form - a.form;
  for (Atom atom = 0; gap.is_constant() && atom < subindex::end_of_indices; ++atom) {
    if (atoms_[atom].range != Interval{0, 1}) continue;
    const Interval in_a = atoms_.range(Affine::of(atom), a.facts);
    const Interval in_b = atoms_.range(Affine::of(atom), b.facts);
    if (in_a.is_point() && in_b.is_point() && in_a != in_b)
      return a.form + (Affine::of(atom) - in_a.low) * (gap.constant * (in_b.low - in_a.low));
  }
  return std::nullopt;
}

// An unknown that is one of the numbers, and most often the usual one.
Affine FormBuilder::near(const Affine& usual, Interval range, ArrayRef<Number> numbers) {
  const Affine form = atoms_.unclamped(usual).form;
  std::optional<Interval> error;
  for (const Number& number : numbers) {
    const Interval own = atoms_.error(number.form, form, number.facts);
    error = error.value_or(own).hull(own);
  }
  Affine result = unknown(range, atoms_.typical(usual));
  if (error->width() >= 0 && error->width() < range.width() &&
      std::max(-error->low, error->high) < INT32_MAX)
    atoms_[result.terms.front().atom].unclamped = {form, *error};
  return result;
}

Affine FormBuilder::operand(unsigned index) const {
  return *launch_.form(instruction_.getOperand(index));
}

Affine FormBuilder::extended(const Value* value, bool is_signed) {
  if (auto number = launch_.number(value, is_signed, facts_)) return *number;
  const std::optional<Affine> form = launch_.form(value);
  return unknown(Interval::of_type(value->getType()->getIntegerBitWidth(), is_signed),
                 form ? atoms_.typical(*form) : std::nullopt);
}

Affine FormBuilder::unknown(Interval range, std::optional<Affine> typical) {
  const bool is_from_memory =
      instruction_.mayReadFromMemory() || any_of(instruction_.operands(), [&](const Use& in) {
        if (in->getType()->isFloatingPointTy()) return true;
        const std::optional<Affine> form = launch_.form(in);
        return form && atoms_.is_from_memory(*form);
      });
  return Affine::of(atoms_.add(
      {.range = range, .typical = std::move(typical), .is_from_memory = is_from_memory}));
}

unsigned FormBuilder::bits() const {
  return instruction_.getType()->isPointerTy() ? 64 : instruction_.getType()->getIntegerBitWidth();
}

}  // namespace lanewise::analysis
