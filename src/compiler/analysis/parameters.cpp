#include "analysis/parameters.h"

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

struct Uses {
  bool writes = false;
  bool is_unknown = false;
  bool are_plain_loads = true;
};

bool is_plain(const User& user) {
  if (const auto* load = dyn_cast<LoadInst>(&user)) return load->isSimple();
  if (const auto* copy = dyn_cast<MemTransferInst>(&user)) return !copy->isVolatile();
  return isa<ICmpInst, GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(user);
}

// `values` are made from the pointer. One that only gives another pointer its index, as an
// address's low bits may, is a mere suspect: a write through it goes to the other memory.
Uses find_uses(const Value& pointer) {
  SetVector<std::pair<const Value*, unsigned>> values;
  values.insert({&pointer, false});
  Uses uses;
  for (std::size_t i = 0; i < values.size() && !uses.writes; ++i) {
    const auto [value, is_suspect] = values[i];
    for (const Use& use : value->uses()) {
      const User* user = use.getUser();
      uses.are_plain_loads &= is_plain(*user);
      if (const llvm::Argument* receiver = receiver_of(use)) {
        values.insert({receiver, is_suspect});
        continue;
      }
      const Effect effect = effect_of(use);
      uses.writes |= effect == Effect::writes && !is_suspect;
      uses.is_unknown |= effect == Effect::writes || effect == Effect::escapes;
      if (effect != Effect::derives) continue;
      const bool is_index = isa<GetElementPtrInst>(user) && use.getOperandNo() != 0;
      values.insert({user, is_suspect || is_index});
    }
  }
  return uses;
}

}  // namespace

void find_written_parameters(const Function& kernel, Signature& signature) {
  if (kernel.arg_size() != signature.parameters.size()) return;
  for (const llvm::Argument& parameter : kernel.args()) {
    Field& field = signature.parameters[parameter.getArgNo()];
    if (field.type.kind != lanewise::Type::Kind::pointer) continue;
    const Uses uses = find_uses(parameter);
    if (uses.writes || !uses.is_unknown) field.is_written = uses.writes;
  }
}

bool is_only_loaded(const Value& pointer) {
  const Uses uses = find_uses(pointer);
  return uses.are_plain_loads && !uses.is_unknown;
}

SmallVector<std::uint64_t> packed_places(const Function& kernel) {
  const DataLayout& layout = kernel.getDataLayout();
  SmallVector<std::uint64_t> places{0};
  for (const Argument& parameter : kernel.args()) {
    const bool is_struct = parameter.hasByValAttr();
    llvm::Type* type = is_struct ? parameter.getParamByValType() : parameter.getType();
    const MaybeAlign declared = is_struct ? parameter.getParamAlign() : MaybeAlign();
    places.back() = alignTo(places.back(), layout.getValueOrABITypeAlignment(declared, type));
    places.push_back(places.back() + layout.getTypeAllocSize(type));
  }
  return places;
}

}  // namespace lanewise::analysis
