#include "cpu/instrument/watch_unset.h"

#include "abi/check.h"
#include "cpu/instrument/companions.h"
#include "ir/rewrite.h"
#include "passes/mark_unset.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

// A taint is 0, or the site of a declaration below one of these. A struct's unset field may be
// copied anywhere, and an unset number to shared memory.
enum Level : std::uint32_t { field = 1 << 24, scalar = 2 << 24, computed = 3 << 24 };
constexpr std::uint32_t site_bits = field - 1;
// What a shadow is filled with, since memset takes one byte.
constexpr std::uint32_t never_written = 0xffffffff;
constexpr unsigned word_bytes = 4;

bool only_copies(const Instruction& instruction) {
  return isa<PHINode, SelectInst, BitCastInst, AddrSpaceCastInst, FreezeInst>(instruction);
}

bool passes_taint(const Instruction& instruction) {
  const Type* type = instruction.getType();
  if (type->isAggregateType() || type->isVectorTy() || type->isVoidTy()) return false;
  if (const auto* call = dyn_cast<CallInst>(&instruction))
    return call->doesNotAccessMemory() && !call->isConvergent() && !call->isInlineAsm();
  return only_copies(instruction) ||
         isa<CmpInst, CastInst, UnaryOperator, GetElementPtrInst>(instruction) ||
         (instruction.isBinaryOp() && !instruction.isBitwiseLogicOp() && !instruction.isShift());
}

std::uint64_t bytes_of_access(const Instruction& access) {
  return access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
}

// Adds the instructions that reach memory through a pointer. False if some cannot be shadowed.
bool find_accesses(Value& pointer, SmallVector<Use*>& accesses) {
  return all_of(pointer.uses(), [&](Use& use) {
    auto* user = cast<Instruction>(use.getUser());
    if (isa<GetElementPtrInst, AddrSpaceCastInst>(user)) return find_accesses(*user, accesses);
    accesses.push_back(&use);
    if (isa<MemIntrinsic, LifetimeIntrinsic>(user)) return true;
    return getLoadStorePointerOperand(user) == &pointer &&
           (isa<LoadInst>(user) || use.getOperandNo() == 1) &&
           bytes_of_access(*user) % word_bytes == 0;
  });
}

class UnsetWatcher {
 public:
  UnsetWatcher(Function& function, Tables& tables)
      : function_(function),
        tables_(tables),
        taints_(Type::getInt32Ty(function.getContext()),
                std::bind_front(&UnsetWatcher::taint_of, this)) {}

  void run() {
    const auto original = to_vector(make_pointer_range(instructions(function_)));
    for (Instruction* instruction : original) {
      if (passes::unset_mark(*instruction) != passes::Unset::no) tainted_.insert(instruction);
      if (auto* variable = dyn_cast<AllocaInst>(instruction)) add_shadow(*variable);
    }
    for (std::size_t i = 0; i < tainted_.size(); ++i) {
      for (User* user : tainted_[i]->users()) {
        if (passes_taint(*cast<Instruction>(user))) tainted_.insert(user);
      }
    }
    taints_.build(function_, [&](Instruction& each) { return tainted_.contains(&each); });
    for (Instruction* instruction : original) {
      update_shadow(*instruction);
      watch_use(*instruction);
    }
  }

 private:
  // Each word has the taint of the variable's word.
  struct Shadow {
    AllocaInst* variable;
    AllocaInst* words;
    std::uint64_t bytes;
    std::uint32_t unset;
  };

  std::uint32_t declare(const Instruction& declaration, Level level) {
    return level | cast<ConstantInt>(tables_.add_site(declaration))->getZExtValue();
  }

  static Instruction* unwatched(Instruction* access) {
    access->setNoSanitizeMetadata();
    return access;
  }

  void add_shadow(AllocaInst& variable) {
    const auto size = variable.getAllocationSize(variable.getDataLayout());
    const auto births = passes::births_of(variable);
    SmallVector<Use*> accesses;
    if (!size || *size < word_bytes || births.empty() || !find_accesses(variable, accesses)) return;
    auto* words = cast<AllocaInst>(variable.clone());
    words->insertAfter(&variable);
    const Shadow shadow{
        &variable, words, *size,
        declare(*births.front(), passes::has_fields(variable.getAllocatedType()) ? field : scalar)};
    for (const Use* use : accesses) {
      auto* user = cast<Instruction>(use->getUser());
      if (isa<LoadInst>(user)) tainted_.insert(user);
      if (!isa<MemIntrinsic>(user) || use->getOperandNo() == 0) shadows_[user] = shadow;
    }
  }

  // The checker has not yet seen whether the access is in bounds.
  static Value* offset_in(IRBuilder<>& builder, const Shadow& shadow, Value* address,
                          std::uint64_t bytes) {
    Value* offset = builder.CreatePtrDiff(
        builder.getInt8Ty(), builder.CreateAddrSpaceCast(address, shadow.variable->getType()),
        shadow.variable);
    return builder.CreateBinaryIntrinsic(
        Intrinsic::umin, offset, builder.getInt64(shadow.bytes - std::min(bytes, shadow.bytes)));
  }

  void update_shadow(Instruction& access) {
    const auto found = shadows_.find(&access);
    if (found == shadows_.end()) return;
    const Shadow& shadow = found->second;
    IRBuilder<> builder(&access);
    if (ir::intrinsic_of(access) == Intrinsic::lifetime_start) {
      unwatched(builder.CreateMemSet(shadow.words, builder.getInt8(0xff), shadow.bytes, Align(1)));
    } else if (auto* fill = dyn_cast<MemIntrinsic>(&access)) {
      Value* offset = offset_in(builder, shadow, fill->getRawDest(), 0);
      Value* bytes = builder.CreateBinaryIntrinsic(
          Intrinsic::umin, builder.CreateZExt(fill->getLength(), offset->getType()),
          builder.CreateSub(builder.getInt64(shadow.bytes), offset));
      unwatched(builder.CreateMemSet(builder.CreatePtrAdd(shadow.words, offset), builder.getInt8(0),
                                     bytes, Align(1)));
    } else if (auto* store = dyn_cast<StoreInst>(&access)) {
      const std::uint64_t bytes = std::min(bytes_of_access(access), shadow.bytes);
      Value* place = builder.CreatePtrAdd(
          shadow.words, offset_in(builder, shadow, store->getPointerOperand(), bytes));
      unwatched(builder.CreateAlignedStore(
          builder.CreateVectorSplat(bytes / word_bytes, taints_.of(store->getValueOperand())),
          place, Align(1)));
    }
  }

  Value* taint_of(IRBuilder<>& builder, Value& value) {
    Value* taint = builder.getInt32(0);
    if (!tainted_.contains(&value)) return taint;
    auto& instruction = cast<Instruction>(value);
    if (const auto mark = passes::unset_mark(value); mark != passes::Unset::no) {
      return builder.getInt32(declare(instruction, mark == passes::Unset::field ? field : scalar));
    }
    if (auto* load = dyn_cast<LoadInst>(&value)) {
      const Shadow& shadow = shadows_.at(load);
      Value* offset = offset_in(builder, shadow, load->getPointerOperand(), word_bytes);
      Value* word = unwatched(builder.CreateAlignedLoad(
          builder.getInt32Ty(), builder.CreatePtrAdd(shadow.words, offset), Align(1)));
      return builder.CreateSelect(builder.CreateICmpEQ(word, builder.getInt32(never_written)),
                                  builder.getInt32(shadow.unset), word);
    }
    for (Value* operand : instruction.operands()) {
      if (tainted_.contains(operand))
        taint = builder.CreateBinaryIntrinsic(Intrinsic::umax, taint, taints_.of(operand));
    }
    if (only_copies(instruction)) return taint;
    return builder.CreateSelect(builder.CreateIsNull(taint), taint,
                                builder.CreateOr(taint, computed));
  }

  void watch_use(Instruction& instruction) {
    const auto report = [&](Value* value, Level least) {
      if (!tainted_.contains(value)) return;
      IRBuilder<> builder(&instruction);
      Value* taint = taints_.of(value);
      Value* declaration =
          builder.CreateSelect(builder.CreateICmpUGE(taint, builder.getInt32(least)),
                               builder.CreateAnd(taint, site_bits), builder.getInt32(0));
      ir::call_runtime(builder, abi::check_unset, builder.getVoidTy(),
                       {tables_.add_site(instruction), declaration});
    };
    // Our headers' own branches, as in `min`, only choose a value.
    if (isa<BranchInst, SwitchInst>(instruction) && !is_in_headers(instruction))
      report(instruction.getOperand(0), field);
    auto* update = dyn_cast<AtomicRMWInst>(&instruction);
    Value* address =
        update ? update->getPointerOperand() : getLoadStorePointerOperand(&instruction);
    if (!address) return;
    report(address, field);
    if (update) report(update->getValOperand(), field);
    const Value* object = getUnderlyingObject(address, /*MaxLookup=*/0);
    if (!isa<StoreInst>(instruction) || isa<AllocaInst>(object)) return;
    report(instruction.getOperand(0), isa<Argument>(object) ? scalar : computed);
  }

  Function& function_;
  Tables& tables_;
  SmallSetVector<Value*, 32> tainted_;
  DenseMap<const Instruction*, Shadow> shadows_;  // by access
  Companions taints_;
};

}  // namespace

void watch_unset(Function& function, Tables& tables) { UnsetWatcher(function, tables).run(); }

}  // namespace lanewise::cpu
