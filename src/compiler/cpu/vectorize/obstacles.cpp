#include "cpu/vectorize/obstacles.h"

#include "analysis/waits.h"
#include "ir/block_memory.h"
#include "ir/operations.h"
#include "ir/source_line.h"
#include "widen/lane_ops.h"
#include "widen/lockstep.h"
#include "widen/normalize.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

std::string describe(const Instruction& instruction, std::string_view reason) {
  return fmt::format("{}: {}", ir::source_line(instruction), reason);
}

}  // namespace

std::optional<std::string> find_unsupported_operation(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    if (auto* local = dyn_cast<AllocaInst>(&instruction); local && !local->isStaticAlloca()) {
      return describe(instruction, "a local array's size is known only at run time");
    }
    if (uses_vectors(instruction) ||
        (instruction.isTerminator() && !isa<BranchInst, ReturnInst>(instruction))) {
      const auto* call = dyn_cast<CallInst>(&instruction);
      const StringRef name =
          call ? call->getCalledOperand()->getName() : instruction.getOpcodeName();
      return describe(instruction, fmt::format("'{}' has no vector form here", name.str()));
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_obstacle_in_callee(Function& function) {
  for (const Instruction& instruction : instructions(function)) {
    if (ir::has(instruction, ir::block_barrier | ir::warp_exchange) ||
        needs_lockstep(instruction) ||
        (is_in_step(instruction) &&
         ir::is_block_memory(instruction.getOperand(isa<StoreInst>(instruction))))) {
      return describe(instruction, "threads cooperate in a recursive function");
    }
  }
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    if (const analysis::Wait wait = analysis::find_wait(*loop, dominators))
      return describe(*wait.access, "a loop in a recursive function may wait for another thread");
  }
  return find_unsupported_operation(function);
}

}  // namespace lanewise::cpu
