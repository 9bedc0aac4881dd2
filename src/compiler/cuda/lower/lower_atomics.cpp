#include "cuda/lower/lower_atomics.h"

#include <llvm/IR/InlineAsm.h>

namespace lanewise::cuda {
namespace {

using namespace llvm;

// Such as "add.u32"; empty to leave the operation to LLVM.
std::string scalar_operation(const AtomicRMWInst& update, unsigned bits) {
  static const std::map<AtomicRMWInst::BinOp, const char*> names{
      {AtomicRMWInst::Add, "add.u"},     {AtomicRMWInst::Sub, "add.u"},
      {AtomicRMWInst::FAdd, "add.f"},    {AtomicRMWInst::Xchg, "exch.b"},
      {AtomicRMWInst::And, "and.b"},     {AtomicRMWInst::Or, "or.b"},
      {AtomicRMWInst::Xor, "xor.b"},     {AtomicRMWInst::Min, "min.s"},
      {AtomicRMWInst::Max, "max.s"},     {AtomicRMWInst::UMin, "min.u"},
      {AtomicRMWInst::UMax, "max.u"},    {AtomicRMWInst::UIncWrap, "inc.u"},
      {AtomicRMWInst::UDecWrap, "dec.u"}};
  const auto name = names.find(update.getOperation());
  return name == names.end() ? "" : fmt::format("{}{}", name->second, bits);
}

std::string pair_operation(const AtomicRMWInst& update, int compute_capability) {
  if (update.getOperation() != AtomicRMWInst::FAdd) return "";
  llvm::Type* element = update.getType()->getScalarType();
  if (element->isHalfTy()) return "add.noftz.f16x2";
  return element->isBFloatTy() && compute_capability >= 90 ? "add.noftz.bf16x2" : "";
}

void lower(AtomicRMWInst& update, int compute_capability) {
  const unsigned bits = update.getType()->getPrimitiveSizeInBits().getFixedValue();
  const bool is_pair = update.getType()->isVectorTy() && bits == 32;
  const bool is_system = update.getSyncScopeID() == SyncScope::System;
  const bool is_word = !update.getType()->isVectorTy() && (bits == 32 || bits == 64);
  if (update.getOrdering() != AtomicOrdering::Monotonic || !(is_pair || (is_system && is_word)))
    return;
  const std::string operation =
      is_pair ? pair_operation(update, compute_capability) : scalar_operation(update, bits);
  if (operation.empty()) return;

  IRBuilder<> builder(&update);
  Value* address = builder.CreateAddrSpaceCast(update.getPointerOperand(), builder.getPtrTy());
  Value* value = builder.CreateBitCast(update.getValOperand(), builder.getIntNTy(bits));
  if (update.getOperation() == AtomicRMWInst::Sub) value = builder.CreateNeg(value);
  auto* type = FunctionType::get(value->getType(), {address->getType(), value->getType()}, false);
  InlineAsm* instruction = InlineAsm::get(
      type, fmt::format("atom{}.{} $0, [$1], $2;", is_system ? ".sys" : "", operation),
      bits == 32 ? "=r,l,r,~{memory}" : "=l,l,l,~{memory}", /*hasSideEffects=*/true);
  update.replaceAllUsesWith(
      builder.CreateBitCast(builder.CreateCall(instruction, {address, value}), update.getType()));
  update.eraseFromParent();
}

}  // namespace

void lower_atomics(Module& module, int compute_capability) {
  if (compute_capability < 60) return;
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) lower(*update, compute_capability);
    }
  }
}

}  // namespace lanewise::cuda
