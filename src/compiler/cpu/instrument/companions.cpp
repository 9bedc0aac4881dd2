#include "cpu/instrument/companions.h"

namespace lanewise::cpu {

using namespace llvm;

void Companions::build(Function& function, function_ref<bool(Instruction&)> has_companion) {
  SmallVector<Instruction*> leaders;
  for (BasicBlock* block : ReversePostOrderTraversal(&function)) {
    for (Instruction& instruction : *block) {
      if (has_companion(instruction)) leaders.push_back(&instruction);
    }
  }
  start_ = &function.getEntryBlock().front();
  for (Instruction* leader : leaders) {
    IRBuilder<> builder(isa<PHINode>(leader) ? leader : leader->getNextNode());
    auto* select = dyn_cast<SelectInst>(leader);
    Value* companion = nullptr;
    if (isa<PHINode>(leader)) {
      companion = builder.CreatePHI(type_, leader->getNumOperands());
    } else if (select && !select->getCondition()->getType()->isVectorTy()) {
      companion = builder.CreateSelect(select->getCondition(), of(select->getTrueValue()),
                                       of(select->getFalseValue()));
    } else {
      companion = rule_(builder, *leader);
    }
    companions_[leader] = companion;
  }
  for (Instruction* leader : leaders) {
    auto* phi = dyn_cast<PHINode>(leader);
    if (!phi) continue;
    for (const auto [value, block] : zip(phi->incoming_values(), phi->blocks())) {
      cast<PHINode>(of(phi))->addIncoming(of(value), block);
    }
  }
}

Value* Companions::of(Value* value) {
  if (Value* known = companions_.lookup(value)) return known;
  IRBuilder<> builder(start_);
  Value* companion = rule_(builder, *value);
  return companions_[value] = companion;
}

}  // namespace lanewise::cpu
