#include "cpu/vectorize/prepare/index_choices.h"

#include <llvm/Transforms/Utils/Local.h>

#include "ir/control_edits.h"
#include "widen/assumptions.h"

namespace lanewise::cpu {

using namespace llvm;

namespace {

bool is_short_arithmetic(const BasicBlock& side) {
  constexpr std::size_t most_operations = 10;
  return side.size() <= most_operations && all_of(drop_end(side), [](const Instruction& step) {
           return step.getType()->isIntegerTy() && !step.mayReadOrWriteMemory() &&
                  !isa<PHINode>(step) && isSafeToSpeculativelyExecute(&step);
         });
}

bool chooses_indices(const BasicBlock& join) {
  return !join.phis().empty() && all_of(join.phis(), [](const PHINode& phi) {
    return phi.getType()->isIntegerTy() && widen::leads_to_address(phi);
  });
}

void flatten(BasicBlock& join) {
  BasicBlock* if_true = nullptr;
  BasicBlock* if_false = nullptr;
  BranchInst* branch = chooses_indices(join) ? GetIfCondition(&join, if_true, if_false) : nullptr;
  if (!branch) return;
  BasicBlock* before = branch->getParent();
  SmallVector<BasicBlock*, 2> sides{if_true, if_false};
  erase(sides, before);
  if (!all_of(make_pointee_range(sides), is_short_arithmetic)) return;

  for (BasicBlock* side : sides) hoistAllInstructionsInto(before, branch, side);
  IRBuilder<> builder(branch);
  for (PHINode& phi : make_early_inc_range(join.phis())) {
    ir::replace(phi,
                builder.CreateSelect(branch->getCondition(), phi.getIncomingValueForBlock(if_true),
                                     phi.getIncomingValueForBlock(if_false)));
  }
  ReplaceInstWithInst(branch, BranchInst::Create(&join));
  DeleteDeadBlocks(sides);
  MergeBlockIntoPredecessor(&join);
}

}  // namespace

// In this order an inner choice comes before the one around it, and blocks that go are passed.
void select_indices(Function& thread) {
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&thread)) flatten(*block);
}

}  // namespace lanewise::cpu
