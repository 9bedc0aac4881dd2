#include "cpu/vectorize/tiles/colours.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;
using namespace PatternMatch;

namespace {

bool is_parity(const Value* value) {
  return match(value, m_And(m_Value(), m_One())) ||
         match(value, m_IRem(m_Value(), m_SpecificInt(2)));
}

// Whether its lowest bit flips from lane to lane along an axis, or stays. Nothing if that is
// unknown.
std::optional<bool> alternates(const Value* value, const analysis::Shapes& shapes,
                               analysis::Stride analysis::Shape::* axis, unsigned depth = 0) {
  if (const auto step = (shapes.of(value).*axis).step) return *step % 2 != 0;
  const auto* operation = dyn_cast<Instruction>(value);
  if (!operation || depth > 4) return std::nullopt;
  const auto flips = [&](unsigned operand) {
    return alternates(operation->getOperand(operand), shapes, axis, depth + 1);
  };
  if (isa<TruncInst, ZExtInst, SExtInst>(value) || is_parity(value)) return flips(0);
  if (!is_contained<unsigned>(
          {Instruction::Add, Instruction::Sub, Instruction::Xor, Instruction::ICmp},
          operation->getOpcode()))
    return std::nullopt;
  const auto first = flips(0);
  const auto second = flips(1);
  return first && second ? std::optional(*first != *second) : std::nullopt;
}

bool tests_parity(const Instruction& instruction) {
  if (!instruction.getType()->isIntegerTy(1)) return false;
  const auto* compare = dyn_cast<ICmpInst>(&instruction);
  return isa<TruncInst>(instruction) ||
         (compare && compare->isEquality() && any_of(compare->operand_values(), is_parity));
}

}  // namespace

std::optional<Assumption> assume_colour(Instruction& instruction, const analysis::Shapes& shapes,
                                        const Tile& tile, bool holds_first) {
  if (!tests_parity(instruction) || instruction.use_empty() ||
      alternates(&instruction, shapes, &analysis::Shape::x) != true) {
    return std::nullopt;
  }
  const auto rows_differ =
      tile.rows > 1 ? alternates(&instruction, shapes, &analysis::Shape::y) : false;
  if (!rows_differ) return std::nullopt;
  return Assumption{
      to_vector<3>(instruction.operand_values()), [=, &instruction](IRBuilderBase& builder) {
        Value* place = emit_index(builder, LaneOp::column);
        if (*rows_differ) place = builder.CreateAdd(place, emit_index(builder, LaneOp::row));
        Value* is_odd = builder.CreateTrunc(place, builder.getInt1Ty());
        Value* expected = holds_first ? builder.CreateNot(is_odd) : is_odd;
        return std::pair(builder.CreateICmpEQ(builder.Insert(instruction.clone()), expected),
                         expected);
      }};
}

}  // namespace lanewise::cpu
