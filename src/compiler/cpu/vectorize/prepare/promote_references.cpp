#include "cpu/vectorize/prepare/promote_references.h"

#include "ir/control_edits.h"
#include "passes/pipeline.h"
#include "widen/lane_ops.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

constexpr std::uint64_t max_bytes = 256;

Argument* parameter_for(const Use& use) {
  const auto* call = dyn_cast<CallInst>(use.getUser());
  if (!call || !call->isArgOperand(&use) || !widen::calls_own_function(*call)) return nullptr;
  return call->getCalledFunction()->getArg(use.getOperandNo());
}

std::uint64_t size_of(const Argument& parameter) {
  if (!parameter.getType()->isPointerTy()) return 0;
  return parameter.hasStructRetAttr() ? parameter.getParent()
                                            ->getDataLayout()
                                            .getTypeAllocSize(parameter.getParamStructRetType())
                                            .getFixedValue()
                                      : parameter.getDereferenceableBytes();
}

class Promoter {
 public:
  explicit Promoter(ArrayRef<Function*> functions) : functions_(functions) {
    for (Function* callee : functions.drop_front()) {
      for (Argument& parameter : callee->args()) {
        if (size_of(parameter) != 0 && size_of(parameter) <= max_bytes)
          promoted_.insert(&parameter);
      }
    }
    // Each that drops out may let another's memory escape.
    while (true) {
      const auto* failing =
          find_if_not(promoted_, [&](Argument* each) { return may_promote(*each); });
      if (failing == promoted_.end()) break;
      promoted_.erase(failing);
    }
    for (Argument* parameter : promoted_) {
      if (SmallPtrSet<const Value*, 4> seen; is_written(*parameter, seen))
        written_.insert(parameter);
    }
  }

  void run() {
    if (promoted_.empty()) return;
    for (Argument* parameter : promoted_) copy_in_callee(*parameter);
    for (Function* function : functions_) {
      for (Instruction& call : make_early_inc_range(instructions(*function))) {
        for (Use& argument : call.operands()) {
          if (promoted_.contains(parameter_for(argument))) copy_in_caller(argument);
        }
      }
      passes::run_pipeline(*function, "sroa<modify-cfg>,early-cse,combine");
    }
  }

 private:
  // Whether `bytes` from the pointer on are all that is reached through it, and only for now.
  bool stays_private(const Value& pointer, std::int64_t bytes) const {
    const DataLayout& layout = functions_.front()->getDataLayout();
    return all_of(pointer.uses(), [&](const Use& use) {
      const auto* user = cast<Instruction>(use.getUser());
      if (APInt offset(64, 0); isa<GetElementPtrInst>(user)) {
        return cast<GEPOperator>(user)->accumulateConstantOffset(layout, offset) &&
               offset.isNonNegative() && stays_private(*user, bytes - offset.getSExtValue());
      }
      if (Argument* parameter = parameter_for(use))
        return promoted_.contains(parameter) && std::cmp_less_equal(size_of(*parameter), bytes);
      if (const auto* copy = dyn_cast<MemIntrinsic>(user)) {
        const auto* length = dyn_cast<ConstantInt>(copy->getLength());
        return length && length->getSExtValue() <= bytes;
      }
      if (getLoadStorePointerOperand(user) != &pointer ||
          (isa<StoreInst>(user) && use.getOperandNo() == 0))
        return isa<LifetimeIntrinsic>(user);
      return std::cmp_less_equal(layout.getTypeStoreSize(getLoadStoreType(user)).getFixedValue(),
                                 bytes);
    });
  }

  bool may_promote(Argument& parameter) const {
    return stays_private(parameter, size_of(parameter)) &&
           all_of(parameter.getParent()->users(), [&](User* user) {
             auto* call = cast<CallInst>(user);
             Value* object = getUnderlyingObject(call->getArgOperand(parameter.getArgNo()));
             const auto is_same = [&](Value* other) {
               return getUnderlyingObject(other) == object;
             };
             const auto* local = dyn_cast<AllocaInst>(object);
             const auto bytes =
                 local ? local->getAllocationSize(call->getDataLayout()) : std::nullopt;
             return count_if(call->args(), is_same) == 1 &&
                    (bytes ? stays_private(*local, bytes->getFixedValue())
                           : promoted_.contains(dyn_cast<Argument>(object)));
           });
  }

  static bool is_written(const Value& pointer, SmallPtrSetImpl<const Value*>& seen) {
    return seen.insert(&pointer).second && any_of(pointer.uses(), [&](const Use& use) {
             const User* user = use.getUser();
             if (const Argument* parameter = parameter_for(use))
               return is_written(*parameter, seen);
             if (isa<GetElementPtrInst>(user)) return is_written(*user, seen);
             return isa<StoreInst>(user) || (isa<MemIntrinsic>(user) && use.getOperandNo() == 0);
           });
  }

  static void copy(Instruction* before, Value* to, Value* from, const Argument& parameter) {
    const Align alignment = parameter.getParamAlign().valueOrOne();
    IRBuilder<>(before).CreateMemCpy(to, alignment, from, alignment, size_of(parameter));
  }

  static AllocaInst* make_room(Instruction& user, const Argument& parameter) {
    IRBuilder<> builder(&user);
    AllocaInst* room =
        ir::emit_variable(builder, ArrayType::get(builder.getInt8Ty(), size_of(parameter)));
    room->setAlignment(parameter.getParamAlign().valueOrOne());
    return room;
  }

  void copy_in_callee(Argument& parameter) const {
    Function& function = *parameter.getParent();
    AllocaInst* own = make_room(function.front().front(), parameter);
    parameter.replaceAllUsesWith(own);
    if (!parameter.hasStructRetAttr())
      copy(&*function.front().getFirstNonPHIOrDbgOrAlloca(), own, &parameter, parameter);
    for (BasicBlock& block : function) {
      if (isa<ReturnInst>(block.back()) && written_.contains(&parameter))
        copy(&block.back(), &parameter, own, parameter);
    }
  }

  void copy_in_caller(Use& argument) const {
    auto& call = cast<CallInst>(*argument.getUser());
    const Argument& parameter = *parameter_for(argument);
    AllocaInst* passed = make_room(call, parameter);
    if (!parameter.hasStructRetAttr()) copy(&call, passed, argument, parameter);
    if (written_.contains(&parameter)) copy(call.getNextNode(), argument, passed, parameter);
    argument.set(passed);
    call.setTailCall(false);
  }

  ArrayRef<Function*> functions_;
  SetVector<Argument*> promoted_;
  SmallPtrSet<const Argument*, 8> written_;
};

}  // namespace

void promote_references(ArrayRef<Function*> functions) { Promoter(functions).run(); }

}  // namespace lanewise::cpu
