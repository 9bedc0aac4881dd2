#include "cpu/vectorize/emit/group_fields.h"

#include <llvm/Analysis/AliasAnalysis.h>

#include "cpu/vectorize/emit/row_access.h"
#include "widen/address_sums.h"
#include "widen/lockstep.h"

namespace lanewise::cpu {

using namespace llvm;

namespace {

constexpr int search_distance = 128;

bool is_movable(const Instruction& access) {
  return isa<LoadInst, StoreInst>(access) && !access.isAtomic() && !access.isVolatile() &&
         !widen::is_in_step(access) && !widen::overwrites_other_lanes(access);
}

std::int64_t size_of(const Instruction& access) {
  return std::int64_t(access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access)));
}

class Grouper {
 public:
  Grouper(const Function& thread, const protocol::Specialization& facts)
      : facts_(facts), sums_(thread.getDataLayout(), facts.small_buffers) {}

  void raise(Instruction& load) {
    Instruction* sibling = find_sibling(load, [](Instruction* at) { return at->getPrevNode(); });
    if (!sibling) return;
    SetVector<Instruction*> moved;
    moved.insert(&load);
    for (Instruction* at = &load; at != sibling; at = at->getPrevNode()) {
      if (!moved.contains(at)) continue;
      if (at != &load && (at->mayReadOrWriteMemory() || isa<CallInst>(at))) return;
      for (Value* operand : at->operands()) {
        if (auto* source = dyn_cast<Instruction>(operand)) moved.insert(source);
      }
    }
    for (Instruction& at : make_early_inc_range(
             make_range(std::next(sibling->getIterator()), std::next(load.getIterator())))) {
      if (!moved.contains(&at)) continue;
      at.moveAfter(sibling);
      sibling = &at;
    }
  }

  void lower(Instruction& store) {
    if (Instruction* sibling =
            find_sibling(store, [](Instruction* at) { return at->getNextNode(); }))
      store.moveBefore(sibling->getIterator());
  }

  // Whether neighbouring threads cannot reach neighbouring values with it.
  bool is_of_field(const Instruction& access) {
    return none_of(sum_of(access).terms, [&](const auto& term) {
      return term.first.first->getType()->isIntegerTy() &&
             std::abs(std::int64_t(term.second)) <= size_of(access);
    });
  }

 private:
  const widen::AddressSum& sum_of(const Instruction& access) {
    return sums_.of(getLoadStorePointerOperand(&access));
  }

  std::optional<std::int64_t> distance(const Instruction& from, const Instruction& to) {
    if (sum_of(from).terms != sum_of(to).terms) return std::nullopt;
    return std::int32_t(sum_of(to).constant - sum_of(from).constant);
  }

  bool are_apart(const Instruction& a, const Instruction& b) {
    if (const auto gap = distance(a, b)) return *gap >= size_of(a) || -*gap >= size_of(b);
    const Value* one = getUnderlyingObject(getLoadStorePointerOperand(&a));
    const Value* other = getUnderlyingObject(getLoadStorePointerOperand(&b));
    const auto is_distinct = [&](const Value* object) {
      const auto* variable = dyn_cast<GlobalVariable>(object);
      if (variable && variable->isDeclaration()) return false;  // all are the dynamic shared memory
      return isIdentifiedObject(object) || (facts_.disjoint && isa<Argument>(object));
    };
    return one != other && is_distinct(one) && is_distinct(other);
  }

  // The nearest access of the same kind to the same struct, if something in the way parts them and
  // may be passed.
  Instruction* find_sibling(Instruction& access, function_ref<Instruction*(Instruction*)> step) {
    bool is_parted = false;
    Instruction* other = step(&access);
    for (int count = 0; other && count < search_distance; other = step(other), ++count) {
      if (other->getOpcode() == access.getOpcode() && is_movable(*other)) {
        const auto gap = distance(access, *other);
        if (gap && std::abs(*gap) < max_fields * size_of(access))
          return is_parted ? other : nullptr;
      }
      if (!other->mayHaveSideEffects() && !(isa<StoreInst>(access) && other->mayReadFromMemory()))
        continue;
      if (!is_movable(*other) || !are_apart(access, *other)) break;
      is_parted = true;
    }
    return nullptr;
  }

  const protocol::Specialization& facts_;
  widen::AddressSums sums_;
};

}  // namespace

void group_fields(Function& thread, const protocol::Specialization& facts,
                  function_ref<bool(const Value*)> is_scattered) {
  Grouper grouper(thread, facts);
  const auto accesses =
      filter_to_vector(make_pointer_range(instructions(thread)), [&](Instruction* at) {
        return is_movable(*at) && (grouper.is_of_field(*at) ||
                                   (is_scattered && is_scattered(getLoadStorePointerOperand(at))));
      });
  for (Instruction* load : make_filter_range(accesses, IsaPred<LoadInst>)) grouper.raise(*load);
  for (Instruction* store : make_filter_range(reverse(accesses), IsaPred<StoreInst>))
    grouper.lower(*store);
}

}  // namespace lanewise::cpu
