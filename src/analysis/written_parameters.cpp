#include "analysis/written_parameters.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>

namespace lanewise::analysis {
namespace {

using namespace llvm;

enum class Effect { reads, writes, derives, escapes };

Effect effect_of_call(const CallBase& call, const Use& use) {
  if (!call.isArgOperand(&use)) return Effect::escapes;
  const unsigned index = call.getArgOperandNo(&use);
  if (isa<MemIntrinsic>(call)) return index == 0 ? Effect::writes : Effect::reads;
  if (call.isByValArgument(index)) return Effect::reads;
  const bool is_read = call.onlyReadsMemory() || call.onlyReadsMemory(index);
  return is_read && call.doesNotCapture(index) ? Effect::reads : Effect::escapes;
}

Effect effect_of(const Use& use) {
  const User* user = use.getUser();
  if (isa<LoadInst, ICmpInst>(user)) return Effect::reads;
  if (isa<GetElementPtrInst, CastInst, BinaryOperator, PHINode, SelectInst, FreezeInst>(user)) {
    return Effect::derives;
  }
  if (isa<StoreInst>(user)) return use.getOperandNo() == 1 ? Effect::writes : Effect::escapes;
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(user)) {
    return use.getOperandNo() == 0 ? Effect::writes : Effect::escapes;
  }
  const auto* call = dyn_cast<CallBase>(user);
  return call ? effect_of_call(*call, use) : Effect::escapes;
}

// The parameter that receives a use, if the callee's code is known.
const llvm::Argument* receiver_of(const Use& use) {
  const auto* call = dyn_cast<CallBase>(use.getUser());
  const Function* callee = call ? call->getCalledFunction() : nullptr;
  if (!callee || callee->isDeclaration() || use.getOperandNo() >= callee->arg_size())
    return nullptr;
  const llvm::Argument* parameter = callee->getArg(use.getOperandNo());
  return parameter->hasByValAttr() ? nullptr : parameter;
}

// `values` are made from the parameter. One that only gives another pointer its index, as an
// address's low bits may, is a mere suspect: a write through it goes to the other memory.
std::optional<bool> is_written(const llvm::Argument& parameter) {
  SetVector<std::pair<const Value*, unsigned>> values;
  values.insert({&parameter, false});
  bool is_unknown = false;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto [value, is_suspect] = values[i];
    for (const Use& use : value->uses()) {
      if (const llvm::Argument* receiver = receiver_of(use)) {
        values.insert({receiver, is_suspect});
        continue;
      }
      const User* user = use.getUser();
      const Effect effect = effect_of(use);
      if (effect == Effect::writes && !is_suspect) return true;
      is_unknown |= effect == Effect::writes || effect == Effect::escapes;
      if (effect != Effect::derives) continue;
      const bool is_index = isa<GetElementPtrInst>(user) && use.getOperandNo() != 0;
      values.insert({user, is_suspect || is_index});
    }
  }
  return is_unknown ? std::nullopt : std::optional(false);
}

}  // namespace

void find_written_parameters(const Function& kernel, Signature& signature) {
  if (kernel.arg_size() != signature.parameters.size()) return;
  for (const llvm::Argument& parameter : kernel.args()) {
    Field& field = signature.parameters[parameter.getArgNo()];
    if (field.type.kind == lanewise::Type::Kind::pointer) field.is_written = is_written(parameter);
  }
}

}  // namespace lanewise::analysis
