#include "cpu/vectorize/fields.h"

#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>

#include "lanes/lane_ops.h"

namespace lanewise::cpu {

using namespace llvm;
using namespace PatternMatch;

namespace {

// Whether widening the result gives the same as working on widened operands.
bool survives_widening(const BinaryOperator& operation, unsigned cast) {
  if (auto* bitwise = dyn_cast<PossiblyDisjointInst>(&operation)) return bitwise->isDisjoint();
  if (cast == 0) return true;
  return cast == Instruction::SExt ? operation.hasNoSignedWrap() : operation.hasNoUnsignedWrap();
}

bool is_plain(const Instruction& access) {
  return isa<LoadInst, StoreInst>(access) && !access.isAtomic() && !access.isVolatile();
}

}  // namespace

void FieldFinder::add(AddressSum& sum, AddressSum::Term term, std::uint64_t scale,
                      const DataLayout& layout, unsigned depth) const {
  constexpr unsigned max_depth = 10;
  const auto [value, cast] = term;
  const unsigned bits = layout.getTypeSizeInBits(value->getType());
  auto widened = [&](const APInt& number) {
    return cast == Instruction::ZExt ? number.getZExtValue() : number.getSExtValue();
  };
  auto descend = [&](const Value* inner, unsigned how, std::uint64_t factor) {
    add(sum, {inner, how}, scale * factor, layout, depth + 1);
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
    if (address && layout.getIndexTypeSizeInBits(value->getType()) == 64 &&
        address->collectOffset(layout, 64, indices, offset)) {
      sum.constant += scale * offset.getZExtValue();
      for (const auto& [index, size] : indices)
        descend(index, index->getType()->isIntegerTy(64) ? 0 : Instruction::SExt,
                size.getZExtValue());
      return descend(address->getPointerOperand(), 0, 1);
    }
    if (lanes::lane_op(value) == lanes::LaneOp::stepping)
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

const AddressSum& FieldFinder::sum_of(const Value* pointer, const DataLayout& layout) {
  auto [entry, is_new] = sums_.try_emplace(pointer);
  if (is_new) add(entry->second, {pointer, 0}, 1, layout, 0);
  return entry->second;
}

SmallVector<FieldAccess> FieldFinder::neighbours(Instruction& access, unsigned fields) {
  SmallVector<FieldAccess> group{{&access, 0}};
  if (!is_plain(access)) return group;
  const DataLayout& layout = access.getDataLayout();
  const AddressSum& own = sum_of(getLoadStorePointerOperand(&access), layout);
  const TypeSize bits = layout.getTypeSizeInBits(getLoadStoreType(&access));
  const std::int64_t size = std::max<std::int64_t>(bits.getFixedValue() / 8, 1);
  std::int64_t low = 0;
  std::int64_t high = 0;
  auto join = [&](Instruction& other) {
    if (other.getOpcode() != access.getOpcode() || !is_plain(other) ||
        layout.getTypeSizeInBits(getLoadStoreType(&other)) != bits) {
      return false;
    }
    const AddressSum& theirs = sum_of(getLoadStorePointerOperand(&other), layout);
    const auto distance = std::int64_t(theirs.constant - own.constant);
    const std::int64_t field = distance / size;
    if (distance % size != 0 || field <= high - fields || field >= low + fields ||
        theirs.terms != own.terms ||
        any_of(group, [&](const FieldAccess& member) { return member.field == field; })) {
      return false;
    }
    low = std::min(low, field);
    high = std::max(high, field);
    group.push_back({&other, int(field)});
    return true;
  };
  constexpr int search_distance = 256;
  Instruction* other = &access;
  for (int distance = 0; distance < search_distance && group.size() < fields; ++distance) {
    other = other->getNextNode();
    if (!other) break;
    if (join(*other)) continue;
    if (isa<LoadInst>(access) ? other->mayWriteToMemory() : other->mayReadOrWriteMemory()) break;
  }
  return group;
}

}  // namespace lanewise::cpu
