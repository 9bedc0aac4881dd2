#include "cpu/instrument/watch_accesses.h"

#include "abi/check.h"
#include "cpu/instrument/companions.h"
#include "ir/rewrite.h"
#include "passes/async_copies.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using protocol::CheckSite;
using Effect = CheckSite::Effect;
using Scope = CheckSite::Scope;

// No GPU instruction needs more.
constexpr std::uint64_t largest_alignment = 16;

// Whether a use that `is_wanted` can be reached from a value through users that `passes_on`.
bool leads_to(const Value& value, function_ref<bool(const User*)> passes_on,
              function_ref<bool(const Use&)> is_wanted) {
  SmallSetVector<const Value*, 16> reached;
  reached.insert(&value);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const Use& use : reached[i]->uses()) {
      if (is_wanted(use)) return true;
      if (passes_on(use.getUser())) reached.insert(use.getUser());
    }
  }
  return false;
}

// A loop around atomicCAS starts from a plain load, whose value may be stale without harm.
bool seeds_compare_and_swap(const LoadInst& load) {
  return leads_to(load, IsaPred<PHINode, BitCastInst>, [](const Use& use) {
    return isa<AtomicCmpXchgInst>(use.getUser()) && use.getOperandNo() == 1 &&
           !isa<LoadInst>(use.get());
  });
}

Scope scope_of_atomic(const Instruction& atomic) {
  return getAtomicSyncScopeID(&atomic) == SyncScope::SingleThread ? Scope::block : Scope::device;
}

class AccessWatcher {
 public:
  AccessWatcher(Function& function, Tables& tables, bool volatile_signals,
                Redirections& redirections)
      : tables_(tables),
        redirections_(redirections),
        builder_(function.getContext()),
        volatile_scope_(volatile_signals ? Scope::device : Scope::warp),
        origin_type_(StructType::get(builder_.getPtrTy(), builder_.getInt32Ty())),
        origins_(origin_type_, std::bind_front(&AccessWatcher::origin_of, this)) {
    origins_.build(function, [](Instruction& each) { return each.getType()->isPointerTy(); });
  }

  void watch(Instruction& instruction) {
    if (instruction.hasMetadata(LLVMContext::MD_nosanitize)) return;
    builder_.SetInsertPoint(&instruction);
    if (auto* load = dyn_cast<LoadInst>(&instruction)) {
      CheckSite site = describe(*load, Effect::read, AtomicOrdering::NotAtomic);
      site.seeds_swap = seeds_compare_and_swap(*load);
      if (site.seeds_swap) site.scope = Scope::device;
      report(*load, site, load->getType());
    } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
      report(*store, describe(*store, Effect::write, store->getOrdering()), store->getAccessType());
    } else if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
      report(*update, describe(*update, Effect::update, update->getOrdering()), update->getType());
    } else if (auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
      report(*swap, describe(*swap, Effect::update, swap->getSuccessOrdering()),
             swap->getAccessType());
    } else if (auto* fill = dyn_cast<MemIntrinsic>(&instruction)) {
      watch_range(*fill);
    } else if (const auto groups_left = passes::wait_for_copies(instruction)) {
      ir::call_runtime(builder_, abi::check_copies, builder_.getVoidTy(),
                       {builder_.getInt32(*groups_left)});
    } else if (auto* fence = dyn_cast<FenceInst>(&instruction)) {
      if (!isReleaseOrStronger(fence->getOrdering())) return;
      ir::call_runtime(builder_, abi::check_fence, builder_.getVoidTy(),
                       {tables_.add_site(*fence, {.scope = scope_of_atomic(*fence)})});
    }
  }

 private:
  Value* origin_of(IRBuilder<>& builder, Value& pointer) {
    if (isa<GEPOperator, AddrSpaceCastOperator, FreezeInst>(pointer)) {
      return origins_.of(cast<User>(pointer).getOperand(0));
    }
    Value* start = builder.CreateAddrSpaceCast(&pointer, builder.getPtrTy());
    Value* origin =
        builder.Insert(InsertValueInst::Create(PoisonValue::get(origin_type_), start, 0));
    return builder.CreateInsertValue(origin, builder.getInt32(tables_.object_at(pointer)), 1);
  }

  CheckSite describe(const Instruction& access, Effect effect, AtomicOrdering ordering) const {
    CheckSite site{.effect = effect, .releases = isReleaseOrStronger(ordering)};
    site.is_volatile = access.isVolatile();
    site.is_asynchronous = effect == Effect::write && passes::is_asynchronous(access);
    if (access.isVolatile()) site.scope = volatile_scope_;
    if (access.isAtomic()) site.scope = scope_of_atomic(access);
    return site;
  }

  void watch_range(MemIntrinsic& call) {
    if (auto* copy = dyn_cast<MemTransferInst>(&call)) {
      report(call, describe(call, Effect::read, {}), copy->getRawSourceUse(), call.getLength(),
             copy->getSourceAlign().valueOrOne());
    }
    report(call, describe(call, Effect::write, {}), call.getRawDestUse(), call.getLength(),
           call.getDestAlign().valueOrOne());
  }

  void report(auto& access, const CheckSite& site, llvm::Type* type) {
    report(access, site, access.getOperandUse(access.getPointerOperandIndex()),
           builder_.getInt64(access.getDataLayout().getTypeStoreSize(type)), access.getAlign());
  }

  void report(Instruction& access, CheckSite site, Use& address, Value* bytes, Align alignment) {
    const auto* global = dyn_cast<GlobalVariable>(getUnderlyingObject(address, /*MaxLookup=*/0));
    if (global && global->hasSanitizerMetadata() && global->getSanitizerMetadata().NoAddress)
      return;
    site.alignment = std::min(alignment.value(), largest_alignment);
    Value* origin = origins_.of(address);
    Value* safe = ir::call_runtime(
        builder_, abi::check_access, builder_.getPtrTy(),
        {tables_.add_site(access, site), builder_.CreateAddrSpaceCast(address, builder_.getPtrTy()),
         builder_.CreateZExt(bytes, builder_.getInt64Ty()), builder_.CreateExtractValue(origin, 0),
         builder_.CreateExtractValue(origin, 1)});
    redirections_.push_back({&address, cast<CallInst>(safe)});
    if (site.effect == Effect::read) return;
    builder_.SetInsertPoint(access.getNextNode());
    ir::call_runtime(builder_, abi::check_written, builder_.getVoidTy());
  }

  Tables& tables_;
  Redirections& redirections_;
  IRBuilder<> builder_;
  Scope volatile_scope_;
  StructType* origin_type_;
  Companions origins_;
};

}  // namespace

bool signals_through_memory(const Module& module) {
  const auto signals = [](const Instruction& instruction) {
    if (instruction.isAtomic()) return true;
    return instruction.isVolatile() &&
           leads_to(
               instruction, [](const User*) { return true; },
               [](const Use& use) { return isa<BranchInst, SwitchInst>(use.getUser()); });
  };
  return any_of(module, [&](const Function& each) { return any_of(instructions(each), signals); });
}

Redirections watch_accesses(Function& function, Tables& tables, bool volatile_signals) {
  Redirections redirections;
  const auto original = to_vector(make_pointer_range(instructions(function)));
  AccessWatcher watcher(function, tables, volatile_signals, redirections);
  for (Instruction* instruction : original) watcher.watch(*instruction);
  return redirections;
}

}  // namespace lanewise::cpu
