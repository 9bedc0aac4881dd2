#include "cpu/vectorize/emit/fields.h"
#include "widen/lockstep.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

bool is_plain(const Instruction& access) {
  return isa<LoadInst, StoreInst>(access) && !access.isAtomic() && !access.isVolatile() &&
         !overwrites_other_lanes(access);
}

}  // namespace

SmallVector<FieldAccess> neighbouring_fields(Instruction& access, unsigned fields,
                                             AddressSums& sums) {
  SmallVector<FieldAccess> group{{&access, 0}};
  if (!is_plain(access)) return group;
  const DataLayout& layout = access.getDataLayout();
  const AddressSum& own = sums.of(getLoadStorePointerOperand(&access));
  const TypeSize bits = layout.getTypeSizeInBits(getLoadStoreType(&access));
  const std::int64_t size = std::max<std::int64_t>(bits.getFixedValue() / 8, 1);
  std::int64_t low = 0;
  std::int64_t high = 0;
  auto join = [&](Instruction& other) {
    if (other.getOpcode() != access.getOpcode() || !is_plain(other) ||
        layout.getTypeSizeInBits(getLoadStoreType(&other)) != bits) {
      return false;
    }
    const AddressSum& theirs = sums.of(getLoadStorePointerOperand(&other));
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
