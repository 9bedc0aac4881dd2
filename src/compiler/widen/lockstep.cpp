#include "widen/lockstep.h"

#include <llvm/Analysis/AliasAnalysis.h>

#include <deque>

#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "ir/operations.h"
#include "widen/lane_addresses.h"
#include "widen/lane_ops.h"
#include "widen/normalize.h"
#include "widen/warp_private.h"

namespace lanewise::widen {

using namespace llvm;

namespace {

constexpr StringRef in_step = "lanewise.in_step";
constexpr StringRef strictly_in_step = "lanewise.strictly_in_step";
constexpr StringRef overwrites = "lanewise.overwrites_other_lanes";
// Beyond this, accesses that may reach one array are marked without a look at their addresses.
constexpr std::size_t max_compared_pairs = 200'000;

bool orders_lanes(const Instruction& instruction) {
  using namespace PatternMatch;
  return ir::is_barrier(instruction) ||
         match(&instruction, m_Intrinsic<Intrinsic::nvvm_bar_warp_sync>(m_AllOnes()));
}

// The stretches of code between barriers and branches, and which lead to which with no barrier.
class Stretches {
 public:
  explicit Stretches(Function& function) {
    for (const BasicBlock& block : function) {
      ends_.push_back(nullptr);
      for (const Instruction& instruction : block) {
        numbers_[&instruction] = ends_.size() - 1;
        if (orders_lanes(instruction)) ends_.push_back(nullptr);
      }
      ends_.back() = &block;
    }
    followers_.resize(ends_.size());
  }

  unsigned of(const Instruction& instruction) const { return numbers_.lookup(&instruction); }
  bool are_connected(unsigned a, unsigned b) { return a == b || leads(a, b) || leads(b, a); }

  bool leads(const Instruction& from, const Instruction& to) {
    return (of(from) == of(to) && from.comesBefore(&to)) || leads(of(from), of(to));
  }

  bool may_go_round(const Loop& loop, unsigned a, unsigned b) {
    const unsigned header = of(loop.getHeader()->front());
    const auto passes_header = [&](unsigned from, unsigned to) {
      return leads(from, header) && (header == to || leads(header, to));
    };
    return passes_header(a, b) || passes_header(b, a);
  }

 private:
  bool leads(unsigned from, unsigned to) {
    BitVector& reached = followers_[from];
    if (!reached.empty()) return reached[to];
    reached.resize(ends_.size());
    for (SmallVector<unsigned> open{from}; !open.empty();) {
      const BasicBlock* block = ends_[open.pop_back_val()];
      if (!block) continue;
      for (const BasicBlock* successor : successors(block)) {
        const unsigned next = of(successor->front());
        if (!reached[next]) open.push_back(next);
        reached.set(next);
      }
    }
    return reached[to];
  }

  DenseMap<const Instruction*, unsigned> numbers_;
  std::vector<const BasicBlock*> ends_;  // the block that each ends, unless a barrier ends it
  std::vector<BitVector> followers_;
};

struct Access {
  Instruction* instruction;
  Value* pointer;
  bool writes;
  bool is_shared = false;
  unsigned stretch = 0;
  std::optional<LaneAddress> address;
  std::optional<LaneAddress> loose_address;
  std::map<const LaneAddresses::Moment*, LaneAddress> in_iterations;
};

void mark_both(const Access& a, const Access& b, std::initializer_list<StringRef> kinds) {
  for (const StringRef kind : kinds) {
    for (Instruction* access : {a.instruction, b.instruction})
      access->setMetadata(kind, MDNode::get(access->getContext(), {}));
  }
}

class Marker {
 public:
  Marker(Function& function, const protocol::Specialization& facts)
      : facts_(facts),
        stretches_(function),
        addresses_(function, facts),
        warp_private_(function, facts.block) {
    shared_escapes_ = any_of(instructions(function), [](const Instruction& instruction) {
      return isa<StoreInst, PtrToIntInst>(instruction) &&
             instruction.getOperand(0)->getType()->isPointerTy() &&
             ir::is_block_memory(instruction.getOperand(0));
    });
    for (Instruction& instruction : instructions(function)) {
      if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction)) add(instruction);
    }
  }

  bool run() {
    for (auto& [array, accesses] : arrays_) {
      for (Access* write : make_filter_range(accesses, std::mem_fn(&Access::writes))) {
        for (Access* other : accesses) {
          if (other != write) compare(*write, *other);
        }
      }
    }
    if (!facts_.disjoint) compare_origins();
    return any_of(accesses_,
                  [](const Access& access) { return needs_whole_warp(*access.instruction); });
  }

  // The loads from shared memory that evidently see another lane's store, and those stores.
  // Without the block's true shape, that is any load that a store leads to.
  SmallPtrSet<const Value*, 8> find_evident(bool knows_block) {
    SmallPtrSet<const Value*, 8> found;
    for (auto& [array, accesses] : arrays_) {
      for (Access* store : accesses) {
        if (!store->is_shared || !isa<StoreInst>(store->instruction)) continue;
        for (Access* load : accesses) {
          if (load->writes || !stretches_.leads(*store->instruction, *load->instruction) ||
              ++compared_ > max_compared_pairs) {
            continue;
          }
          const auto advances = advancing(*store, *load);
          const LaneAddress& a = address_of(*store);
          const LaneAddress& b = address_of(*load);
          if (!knows_block ||
              (LaneAddresses::are_comparable(a, b, advances) &&
               !LaneAddresses::are_other_fields(a, b) &&
               addresses_.may_meet(a, b, LaneAddresses::Proof::all_but_evident, advances))) {
            found.insert_range(std::array{store->instruction, load->instruction});
          }
        }
      }
    }
    return found;
  }

 private:
  enum Array : std::uint64_t { overlapping_buffers, dynamic_shared, any_shared };

  void add(Instruction& instruction) {
    Value* pointer = instruction.getOperand(isa<StoreInst>(instruction));
    Access& access = accesses_.emplace_back(&instruction, pointer, !isa<LoadInst>(instruction));
    access.stretch = stretches_.of(instruction);
    for (const StringRef mark : {in_step, strictly_in_step, overwrites})
      instruction.setMetadata(mark, nullptr);
    SmallVector<const Value*> objects;
    getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
    for (const Value* object : objects) {
      if (isa<AllocaInst, ConstantData>(object)) continue;
      const bool is_shared = ir::is_block_memory(object);
      access.is_shared |= is_shared;
      arrays_[array_of(*object)].push_back(&access);
      if (!is_shared && !isIdentifiedObject(object))
        by_origin_.emplace_back(addresses_.identity(object), &access);
      if (shared_escapes_ && (is_shared || !isa<Argument, GlobalVariable>(object)))
        arrays_[any_shared].push_back(&access);
    }
  }

  std::uint64_t array_of(const Value& object) {
    const auto* variable = dyn_cast<GlobalVariable>(&object);
    if (variable && variable->isDeclaration()) return dynamic_shared;
    const auto* buffer = dyn_cast<Argument>(&object);
    // Sizes are known only if all the buffers are.
    const bool overlaps =
        buffer && !buffer->hasNoAliasAttr() && facts_.small_buffers && !facts_.disjoint;
    return overlaps ? overlapping_buffers : addresses_.identity(&object);
  }

  const LaneAddress& address_of(Access& access) {
    if (access.address) return *access.address;
    const Instruction& at = *access.instruction;
    Type* type = isa<LoadInst, StoreInst>(at) ? getLoadStoreType(&at) : at.getOperand(1)->getType();
    return access.address.emplace(
        addresses_.of(access.pointer, at.getDataLayout().getTypeStoreSize(type), at.getParent()));
  }

  const LaneAddress& loose_address_of(Access& access) {
    const LaneAddress& usual = address_of(access);
    if (usual.inexact.empty()) return usual;
    if (access.loose_address) return *access.loose_address;
    return access.loose_address.emplace(
        addresses_.loosely(access.pointer, usual.size, access.instruction->getParent()));
  }

  std::function<bool(const Loop*)> advancing(const Access& a, const Access& b) {
    return [&, this](const Loop* loop) {
      return stretches_.may_go_round(*loop, a.stretch, b.stretch);
    };
  }

  // A guard such as `if (row != pivot)` may keep lanes apart, whichever the pivot is.
  bool are_apart_in_each_iteration(Access& a, Access& b, LaneAddresses::Advances advances) {
    const auto moments =
        addresses_.iterations(a.instruction->getParent(), b.instruction->getParent(), advances);
    compared_ += moments.size();
    return !moments.empty() && all_of(moments, [&](LaneAddresses::Moment& moment) {
      const auto then = [&](Access& access) -> const LaneAddress& {
        const auto [entry, is_new] = access.in_iterations.try_emplace(&moment);
        if (is_new)
          entry->second = addresses_.of(access.pointer, address_of(access).size,
                                        access.instruction->getParent(), &moment);
        return entry->second;
      };
      return then(a).inexact.empty() && then(b).inexact.empty() &&
             !addresses_.may_meet(then(a), then(b), LaneAddresses::Proof::full, advances);
    });
  }

  bool is_warp_private(Access& access) {
    return warp_private_.holds(access.pointer, *address_of(access).may_run);
  }

  bool may_conflict(const Access& a, const Access& b) {
    return !(a.instruction->isAtomic() && b.instruction->isAtomic()) &&
           stretches_.are_connected(a.stretch, b.stretch);
  }

  // Two pointers may lead into one array, at any distance. No pass reorders such accesses, so it is
  // enough that the warp stays whole.
  void compare_origins() {
    if (all_equal(make_first_range(by_origin_))) return;
    erase_if(by_origin_, [&](const auto& each) { return !is_warp_private(*each.second); });
    if (by_origin_.size() * by_origin_.size() > max_compared_pairs) {
      for (const auto& [origin, access] : by_origin_)
        mark_both(*access, *access, {strictly_in_step});
      return;
    }
    for (const auto& [origin, write] : by_origin_) {
      for (const auto& [other_origin, other] : by_origin_) {
        if (write->writes && other_origin != origin && may_conflict(*write, *other) &&
            addresses_.share_a_warp(address_of(*write), address_of(*other))) {
          mark_both(*write, *other, {strictly_in_step});
        }
      }
    }
  }

  void compare(Access& write, Access& other) {
    Instruction& one = *write.instruction;
    Instruction& two = *other.instruction;
    if (!may_conflict(write, other)) return;
    const auto mark = [&](std::initializer_list<StringRef> kinds) {
      mark_both(write, other, kinds);
    };
    const bool only_store = isa<StoreInst>(one) && isa<StoreInst>(two);
    if (!only_store && is_strictly_in_step(one) && is_strictly_in_step(two)) return;
    if (++compared_ > max_compared_pairs) return mark({in_step, strictly_in_step, overwrites});

    const auto advances = advancing(write, other);
    const LaneAddress& a = address_of(write);
    const LaneAddress& b = address_of(other);
    using enum LaneAddresses::Proof;
    const bool is_shared = write.is_shared || other.is_shared;
    if (LaneAddresses::are_other_fields(a, b)) return;
    if (!addresses_.share_a_warp(a, b)) return;
    // No compiler sends a value through memory from a thread's store to its load of the same place.
    const bool is_one_place =
        addresses_.identity(write.pointer) == addresses_.identity(other.pointer) &&
        none_of(make_second_range(a.unknowns), [&](const LaneAddress::Unknown& unknown) {
          return unknown.loop && advances(unknown.loop);
        });
    const bool needs_proof =
        is_shared || (!is_one_place && is_warp_private(write) && is_warp_private(other));
    if (needs_proof && !(a.inexact.empty() && b.inexact.empty()) &&
        !addresses_.may_meet(loose_address_of(write), loose_address_of(other), full, advances)) {
      return;
    }
    const bool are_comparable = LaneAddresses::are_comparable(a, b, advances);
    // Two stores pass no value, and `out[i]` and `out[i + n]` are all but always separate planes.
    const auto proof = needs_proof ? full : only_store ? own_rows_and_unknowns : own_rows;
    if (only_store && addresses_.overlap_as_neighbours(a, b, proof)) mark({overwrites});
    if (are_comparable && !addresses_.may_meet(a, b, proof, advances)) return;
    if (needs_proof && are_apart_in_each_iteration(write, other, advances)) return;
    mark({in_step});
    if (are_comparable || needs_proof || facts_.block.volume() <= warp_size)
      mark({strictly_in_step});
  }

  const protocol::Specialization& facts_;
  Stretches stretches_;
  LaneAddresses addresses_;
  WarpPrivate warp_private_;
  bool shared_escapes_ = false;  // so a pointer of unknown origin may lead there
  std::deque<Access> accesses_;
  MapVector<std::uint64_t, SmallVector<Access*>> arrays_;
  std::vector<std::pair<std::uint64_t, Access*>> by_origin_;  // of pointers that may alias
  std::size_t compared_ = 0;
};

}  // namespace

bool mark_lockstep(Function& function, const protocol::Specialization& facts) {
  return facts.block.volume() > 1 && Marker(function, facts).run();
}

bool is_in_step(const Instruction& access) { return access.hasMetadata(in_step); }

bool is_strictly_in_step(const Instruction& access) { return access.hasMetadata(strictly_in_step); }

bool needs_whole_warp(const Instruction& access) {
  return is_in_step(access) || is_strictly_in_step(access);
}

bool overwrites_other_lanes(const Instruction& store) { return store.hasMetadata(overwrites); }

void protect_lockstep(Function& kernel, const protocol::Specialization& facts) {
  const auto stores_shared = [](const Instruction& store) {
    return isa<StoreInst>(store) && ir::is_block_memory(store.getOperand(1));
  };
  if (none_of(instructions(kernel), stores_shared)) return;
  ValueToValueMapTy map;
  Function* copy = CloneFunction(&kernel, map);
  removeUnreachableBlocks(*copy);
  make_reducible(*copy);
  ir::close_loops(*copy);
  const bool knows_block = facts.block != protocol::Specialization::any_block;
  const auto evident = Marker(*copy, knows_block ? facts : protocol::Specialization{warp_size})
                           .find_evident(knows_block);
  for (Instruction& access : instructions(kernel)) {
    if (!evident.contains(map.lookup(&access))) continue;
    if (auto* load = dyn_cast<LoadInst>(&access)) load->setVolatile(true);
    if (auto* store = dyn_cast<StoreInst>(&access)) store->setVolatile(true);
  }
  copy->eraseFromParent();
}

}  // namespace lanewise::widen
