#include "cpu/lower/keep_polls.h"

#include <llvm/IR/InlineAsm.h>

#include "analysis/waits.h"
#include "ir/operations.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

bool is_volatile_read(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  const auto* assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
  return assembly && assembly->hasSideEffects() && !call->use_empty() &&
         (ir::traits_of(*call) & (ir::addresses | ir::observes | ir::other_barrier)) ==
             ir::addresses;
}

bool may_poll(const Instruction& instruction) {
  return ir::has(instruction, ir::sleeps) || is_volatile_read(instruction);
}

void keep_polls(Function& function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  for (Instruction* call :
       to_vector(make_pointer_range(make_filter_range(instructions(function), may_poll)))) {
    const Loop* loop = loops.getLoopFor(call->getParent());
    if (!loop) continue;
    bool has_hoisted = false;
    const auto is_fixed = [&](Value* operand) {
      return loop->makeLoopInvariant(operand, has_hoisted);
    };
    if (ir::has(*call, ir::sleeps) || (analysis::decides_exit(*call, *loop, dominators) &&
                                       all_of(call->operand_values(), is_fixed))) {
      IRBuilder<>(call).CreateFence(AtomicOrdering::SequentiallyConsistent,
                                    SyncScope::SingleThread);
    }
  }
}

}  // namespace

void keep_polls(Module& module) {
  for (Function& function : module) {
    if (any_of(instructions(function), may_poll)) keep_polls(function);
  }
}

}  // namespace lanewise::cpu
