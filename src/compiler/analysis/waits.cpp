#include "analysis/waits.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include "ir/operations.h"
#include "ir/source_line.h"

namespace lanewise::analysis {
namespace {

using namespace llvm;
using namespace PatternMatch;

// Any of these, in a loop, makes a GPU's compiler load from memory afresh.
bool is_fence_or_sleep(const Instruction& instruction) {
  return isa<FenceInst>(instruction) || ir::has(instruction, ir::fence | ir::sleeps);
}

// Whether it may see what another thread has just written, with no fence before it.
bool observes(const Instruction& instruction) {
  if (isa<MemTransferInst>(instruction)) return instruction.isVolatile();
  return !instruction.use_empty() &&
         (instruction.isAtomic() || instruction.isVolatile() || ir::has(instruction, ir::observes));
}

// Such a swap fails only when another thread's has succeeded.
bool retries_until_swapped(const Loop& loop, const Instruction& access) {
  const auto* swap = dyn_cast<AtomicCmpXchgInst>(&access);
  if (!swap || loop.isLoopInvariant(swap->getCompareOperand())) return false;
  return any_of(loop.blocks(), [&](BasicBlock* block) {
    Instruction* branch = block->getTerminator();
    if (!isa<BranchInst>(branch)) return false;
    CmpPredicate test = CmpInst::ICMP_EQ;
    const auto succeeded = m_CombineOr(
        m_ExtractValue<1>(m_Specific(swap)),
        m_c_ICmp(test, m_ExtractValue<0>(m_Specific(swap)), m_Specific(swap->getCompareOperand())));
    return match(branch->getOperand(0), succeeded) && ICmpInst::isEquality(test) &&
           !loop.contains(branch->getSuccessor(test == CmpInst::ICMP_NE));
  });
}

bool polls(const Loop& loop, const Instruction& access) {
  if (!observes(access) || isa<CallInst>(access) || !loop.isLoopInvariant(access.getOperand(0)))
    return false;
  if (isa<AtomicCmpXchgInst>(access)) return loop.isLoopInvariant(access.getOperand(1));
  const auto* update = dyn_cast<AtomicRMWInst>(&access);
  return !update || match(update->getValOperand(), m_Zero()) ||
         !is_contained({AtomicRMWInst::Add, AtomicRMWInst::Sub, AtomicRMWInst::UIncWrap},
                       update->getOperation());
}

// The instructions of a loop on which leaving it may depend, through values, branches or memory.
class ExitSlice {
 public:
  ExitSlice(const Loop& loop, const DominatorTree& dominators)
      : loop_(loop), dominators_(dominators) {
    for (const BasicBlock* block : loop.blocks()) {
      if (loop.isLoopExiting(block)) found.insert(block->getTerminator());
    }
    for (std::size_t next = 0; next < found.size(); ++next) add_sources(*found[next]);
  }

  SetVector<const Instruction*> found;

 private:
  void add_sources(const Instruction& instruction) {
    for (const Value* operand : instruction.operands()) {
      if (!loop_.isLoopInvariant(operand)) found.insert(cast<Instruction>(operand));
    }
    if (isa<LoadInst>(instruction)) add_writers(getUnderlyingObject(instruction.getOperand(0), 0));
    const BasicBlock* block = instruction.getParent();
    if (isa<PHINode>(instruction) && block != loop_.getHeader()) {
      add_branches(dominators_.getNode(block)->getIDom()->getBlock(), block);
    } else if (instruction.isTerminator() || instruction.mayWriteToMemory()) {
      const DomTreeNode* start = dominators_.getNode(block);
      while (!runs_in_every_iteration(start->getBlock())) start = start->getIDom();
      add_branches(start->getBlock(), block);
    }
  }

  // One thread may pass on what it has seen, as through a flag in shared memory.
  void add_writers(const Value* object) {
    if (isa<Argument>(object)) return;
    for (const BasicBlock* block : loop_.blocks()) {
      for (const Instruction& write : *block) {
        if (!isa<StoreInst, MemIntrinsic>(write)) continue;
        const Value* written = getUnderlyingObject(write.getOperand(isa<StoreInst>(write)), 0);
        if (written == object || !isIdentifiedObject(object) ||
            !(isIdentifiedObject(written) || isa<Argument>(written))) {
          found.insert(&write);
        }
      }
    }
  }

  bool runs_in_every_iteration(const BasicBlock* block) const {
    return all_of(predecessors(loop_.getHeader()), [&](const BasicBlock* latch) {
      return !loop_.contains(latch) || dominators_.dominates(block, latch);
    });
  }

  // Those on the ways from a block to one that it dominates.
  void add_branches(const BasicBlock* from, const BasicBlock* to) {
    SmallSetVector<const BasicBlock*, 8> between;
    if (from != to) between.insert_range(predecessors(to));
    for (std::size_t next = 0; next < between.size(); ++next) {
      if (succ_size(between[next]) > 1) found.insert(between[next]->getTerminator());
      if (between[next] != from) between.insert_range(predecessors(between[next]));
    }
  }

  const Loop& loop_;
  const DominatorTree& dominators_;
};

bool observes_other_blocks(const Instruction& instruction) {
  if (!observes(instruction)) return is_fence_or_sleep(instruction);
  return isa<CallInst>(instruction) ||
         getUnderlyingObject(instruction.getOperand(0))->getType()->getPointerAddressSpace() !=
             NVPTXAS::ADDRESS_SPACE_SHARED;
}

}  // namespace

Wait find_wait(const Loop& loop, const DominatorTree& dominators) {
  const auto holds = [&](auto test) {
    return any_of(loop.blocks(), [&](const BasicBlock* block) { return any_of(*block, test); });
  };
  const bool reloads = holds(is_fence_or_sleep);
  if (!reloads && !holds(observes)) return {};
  Wait wait;
  for (const Instruction* access : ExitSlice(loop, dominators).found) {
    if (polls(loop, *access)) return {access, true};
    const bool sees_others = observes(*access) || (reloads && isa<LoadInst>(access));
    if (!wait && sees_others && !retries_until_swapped(loop, *access)) wait = {access};
  }
  return wait;
}

std::string find_block_wait(const Module& module) {
  for (const Function& function : module) {
    for (const Instruction& instruction : instructions(function)) {
      if (observes_other_blocks(instruction)) return ir::source_line(instruction);
    }
  }
  return "";
}

}  // namespace lanewise::analysis
