#include "passes/slow_choices.h"

#include "ir/control_edits.h"
#include "ir/rewrite.h"

namespace lanewise::passes {

using namespace llvm;

namespace {

// The arithmetic in the choice's block that only that side of it needs, last first.
SmallVector<Instruction*> work_for(const Use& side) {
  auto* choice = cast<Instruction>(side.getUser());
  SmallSetVector<Instruction*, 8> work;
  for (Instruction* step = choice->getPrevNode(); step; step = step->getPrevNode()) {
    const bool serves_side = !step->use_empty() && all_of(step->uses(), [&](const Use& use) {
      return &use == &side || work.contains(cast<Instruction>(use.getUser()));
    });
    if (serves_side && !step->mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(step))
      work.insert(step);
  }
  return to_vector(work);
}

void branch_around(SelectInst& choice, bool side, ArrayRef<Instruction*> work) {
  BasicBlock* before = choice.getParent();
  Instruction* end = SplitBlockAndInsertIfThen(choice.getCondition(), choice.getIterator(), false);
  if (!side) cast<BranchInst>(before->getTerminator())->swapSuccessors();
  for (Instruction* step : reverse(work)) step->moveBefore(end->getIterator());
  PHINode* chosen = PHINode::Create(choice.getType(), 2, "", choice.getIterator());
  chosen->addIncoming(side ? choice.getTrueValue() : choice.getFalseValue(), end->getParent());
  chosen->addIncoming(side ? choice.getFalseValue() : choice.getTrueValue(), before);
  ir::replace(choice, chosen);
}

}  // namespace

bool is_root_or_division(const Instruction* instruction) {
  return instruction->getOpcode() == Instruction::FDiv ||
         ir::intrinsic_of(*instruction) == Intrinsic::sqrt;
}

void branch_around_slow_choices(Function& thread, bool only_in_loops) {
  const LoopInfo loops{DominatorTree(thread)};
  SmallVector<SelectInst*> choices;
  for (BasicBlock& block : thread) {
    if ((only_in_loops && !loops.getLoopFor(&block)) ||
        none_of(make_pointer_range(block), is_root_or_division))
      continue;
    for (Instruction& instruction : block) {
      if (auto* choice = dyn_cast<SelectInst>(&instruction)) choices.push_back(choice);
    }
  }
  for (SelectInst* choice : reverse(choices)) {
    for (const bool side : {true, false}) {
      const auto work = work_for(choice->getOperandUse(side ? 1 : 2));
      if (none_of(work, is_root_or_division)) continue;
      branch_around(*choice, side, work);
      break;
    }
  }
}

}  // namespace lanewise::passes
