#include "cuda/workarounds/hoist_over_asm_branches.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>

#include "ir/operations.h"

namespace lanewise::cuda {

using namespace llvm;

void hoist_over_asm_branches(Function& function) {
  const auto is_branch = [](const Instruction& each) { return ir::has(each, ir::branches_out); };
  if (none_of(instructions(function), is_branch)) return;
  const DominatorTree dominators(function);
  SmallVector<Instruction*> statements, arithmetic;
  for (BasicBlock* block : ReversePostOrderTraversal(&function)) {
    for (Instruction& instruction : *block) {
      const auto* call = dyn_cast<CallInst>(&instruction);
      if (call && call->isInlineAsm()) {
        statements.push_back(&instruction);
      } else if (!instruction.mayReadFromMemory() && isSafeToSpeculativelyExecute(&instruction)) {
        arithmetic.push_back(&instruction);
      }
    }
  }
  for (Instruction* value : arithmetic) {
    if (none_of(statements,
                [&](Instruction* label) { return dominators.dominates(value, label); })) {
      continue;
    }
    const auto* first = find_if(statements, [&](Instruction* branch) {
      const auto is_ready = [&](Value* operand) { return dominators.dominates(operand, branch); };
      return dominators.dominates(branch, value) && all_of(value->operands(), is_ready) &&
             is_branch(*branch);
    });
    if (first != statements.end()) value->moveBefore((*first)->getIterator());
  }
}

}  // namespace lanewise::cuda
