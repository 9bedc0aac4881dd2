#include "widen/hoist.h"

namespace lanewise::widen {

using namespace llvm;

namespace {

// A field of a struct parameter, or a __constant__ variable.
bool reads_constant(const LoadInst& load) {
  auto* parameter = dyn_cast<Argument>(getUnderlyingObject(load.getPointerOperand()));
  return parameter && parameter->onlyReadsMemory() && parameter->hasNoAliasAttr();
}

void make_safe_in_any_lane(Instruction& instruction) {
  // A disjoint `or` has the shape of a sum, and is emitted as one.
  if (!isa<PossiblyDisjointInst>(instruction)) instruction.dropPoisonGeneratingFlags();
}

}  // namespace

bool Hoister::is_available(Value* value) const {
  auto* instruction = dyn_cast<Instruction>(value);
  return !instruction || dominators_.dominates(instruction->getParent(), block_);
}

// Whether a load runs whenever the block does, and nothing in between can change it.
bool Hoister::follows_at_once(const LoadInst& load) const {
  return load.isSimple() && load.getParent() == block_->getTerminator()->getSuccessor(0) &&
         std::none_of(load.getParent()->begin(), load.getIterator(),
                      [&](const Instruction& before) {
                        return before.mayHaveSideEffects() &&
                               !(isa<StoreInst>(before) && reads_constant(load));
                      });
}

bool Hoister::can_hoist(Value* value, unsigned depth) const {
  constexpr unsigned max_depth = 12;
  if (is_available(value)) return true;
  auto* instruction = cast<Instruction>(value);
  auto* load = dyn_cast<LoadInst>(instruction);
  // Division is made safe later.
  bool is_safe = instruction->isIntDivRem() || isSafeToSpeculativelyExecute(instruction);
  if (load) {
    is_safe = follows_at_once(*load) || (is_safe && reads_constant(*load)) ||
              load->hasMetadata(table_load_mark);
  }
  return is_safe && depth < max_depth &&
         all_of(instruction->operands(), [&](Value* in) { return can_hoist(in, depth + 1); });
}

void Hoister::hoist(Value* value) const {
  if (is_available(value)) return;
  auto* instruction = cast<Instruction>(value);
  for (Value* operand : instruction->operands()) hoist(operand);
  if (instruction->getParent() != block_->getTerminator()->getSuccessor(0)) {
    make_safe_in_any_lane(*instruction);
  }
  instruction->moveBefore(block_->getTerminator()->getIterator());
}

}  // namespace lanewise::widen
