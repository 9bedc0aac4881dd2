#include "widen/address_sums.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Operator.h>

#include "widen/lane_ops.h"

namespace lanewise::widen {

using namespace llvm;
using namespace PatternMatch;

namespace {

// Whether widening the result gives the same as working on widened operands.
bool survives_widening(const BinaryOperator& operation, unsigned cast) {
  if (auto* bitwise = dyn_cast<PossiblyDisjointInst>(&operation)) return bitwise->isDisjoint();
  if (cast == 0) return true;
  return cast == Instruction::SExt ? operation.hasNoSignedWrap() : operation.hasNoUnsignedWrap();
}

}  // namespace

void AddressSums::add(AddressSum& sum, AddressSum::Term term, std::uint64_t scale,
                      unsigned depth) const {
  constexpr unsigned max_depth = 10;
  const auto [value, cast] = term;
  const unsigned bits = layout_.getTypeSizeInBits(value->getType());
  auto widened = [&](const APInt& number) {
    return cast == Instruction::ZExt ? number.getZExtValue() : number.getSExtValue();
  };
  auto descend = [&](const Value* inner, unsigned how, std::uint64_t factor) {
    add(sum, {inner, how}, scale * factor, depth + 1);
  };
  const APInt* known = nullptr;
  if (bits <= 64 && match(value, m_APInt(known))) {
    sum.constant += scale * widened(*known);
    return;
  }
  if (depth < max_depth && (bits == 64 || bits == 32)) {
    SmallMapVector<Value*, APInt, 4> indices;
    APInt offset(64, 0);
    auto* address = dyn_cast<GEPOperator>(value);
    if (address && layout_.getIndexTypeSizeInBits(value->getType()) == 64 &&
        address->collectOffset(layout_, 64, indices, offset)) {
      sum.constant += scale * offset.getZExtValue();
      for (const auto& [index, size] : indices)
        descend(index, index->getType()->isIntegerTy(64) ? 0 : Instruction::SExt,
                size.getZExtValue());
      return descend(address->getPointerOperand(), 0, 1);
    }
    if (const auto op = lane_op(value); op == LaneOp::stepping || op == LaneOp::aligned)
      return descend(llvm::cast<User>(value)->getOperand(0), cast, 1);
    if (auto* extend = dyn_cast<CastInst>(value); isa<SExtInst, ZExtInst>(value) && cast == 0) {
      const bool is_signed = isa<SExtInst>(extend) || extend->hasNonNeg() ||
                             (may_wrap_ && extend->getSrcTy()->isIntegerTy(32));
      return descend(extend->getOperand(0), is_signed ? Instruction::SExt : Instruction::ZExt, 1);
    }
    auto* operation = dyn_cast<BinaryOperator>(value);
    if (match(value, m_AddLike(m_Value(), m_Value())) && operation &&
        (may_wrap_ || survives_widening(*operation, cast))) {
      descend(operation->getOperand(0), cast, 1);
      return descend(operation->getOperand(1), cast, 1);
    }
    const bool shifts = match(value, m_Shl(m_Value(), m_APInt(known)));
    if ((shifts || match(value, m_Mul(m_Value(), m_APInt(known)))) && operation &&
        (may_wrap_ || survives_widening(*operation, cast))) {
      return descend(operation->getOperand(0), cast,
                     shifts ? 1ULL << known->getLimitedValue(63) : widened(*known));
    }
  }
  sum.terms[term] += scale;
}

const AddressSum& AddressSums::of(const Value* pointer) {
  auto [entry, is_new] = sums_.try_emplace(pointer);
  if (is_new) add(entry->second, {pointer, 0}, 1, 0);
  return entry->second;
}

Growth AddressSums::growth(const Value* pointer, const Loop& loop) {
  std::uint64_t bytes = 0;
  std::uint64_t per_block = 0;
  for (const auto& [term, scale] : of(pointer).terms) {
    if (loop.isLoopInvariant(term.first)) continue;
    auto* counter = dyn_cast<PHINode>(term.first);
    if (!counter || counter->getParent() != loop.getHeader()) return {};
    const AddressSum& next = of(counter->getIncomingValueForBlock(loop.getLoopLatch()));
    bytes += scale * next.constant;
    for (const auto& [part, factor] : next.terms) {
      if (match(part.first, m_Intrinsic<Intrinsic::nvvm_read_ptx_sreg_nctaid_x>())) {
        per_block += scale * factor;
      } else if (part.first != counter || factor != 1) {
        return {};
      }
    }
  }
  return {std::int64_t(bytes), std::int64_t(per_block)};
}

}  // namespace lanewise::widen
