#include "analysis/waits.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include "ir/block_memory.h"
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

const Value* without_casts(const Value* value) {
  const auto* cast = dyn_cast<BitCastInst>(value);
  return cast ? cast->getOperand(0) : value;
}

// What a condition is whenever the swap has succeeded, if that is known.
std::optional<bool> after_success(const Value* condition, const AtomicCmpXchgInst& swap) {
  if (match(condition, m_ExtractValue<1>(m_Specific(&swap)))) return true;
  const Value* a = nullptr;
  const Value* b = nullptr;
  if (match(condition, m_Not(m_Value(a)))) {
    const std::optional<bool> inner = after_success(a, swap);
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  const bool is_or = match(condition, m_LogicalOr(m_Value(a), m_Value(b)));
  if (is_or || match(condition, m_LogicalAnd(m_Value(a), m_Value(b)))) {
    const bool is_decided = after_success(a, swap) == is_or || after_success(b, swap) == is_or;
    return is_decided ? std::optional(is_or) : std::nullopt;
  }
  const auto* test = dyn_cast<CmpInst>(condition);
  for (unsigned side = 0; test && side < 2; ++side) {
    if (CmpInst::isEquality(test->getPredicate()) &&
        match(without_casts(test->getOperand(side)), m_ExtractValue<0>(m_Specific(&swap))) &&
        without_casts(test->getOperand(1 - side)) == without_casts(swap.getCompareOperand())) {
      return is_contained({CmpInst::ICMP_EQ, CmpInst::FCMP_OEQ, CmpInst::FCMP_UEQ},
                          test->getPredicate());
    }
  }
  return std::nullopt;
}

// Such a swap fails only when another thread's has succeeded.
bool retries_until_swapped(const Loop& loop, const Instruction& access) {
  const auto* swap = dyn_cast<AtomicCmpXchgInst>(&access);
  if (!swap || loop.isLoopInvariant(swap->getCompareOperand())) return false;
  return any_of(loop.blocks(), [&](const BasicBlock* block) {
    const auto* branch = dyn_cast<BranchInst>(block->getTerminator());
    const auto taken = branch ? after_success(branch->getOperand(0), *swap) : std::nullopt;
    return taken && !loop.contains(branch->getSuccessor(*taken ? 0 : 1));
  });
}

bool polls(const Loop& loop, const Instruction& access) {
  if (isa<CallInst>(access) || !loop.isLoopInvariant(access.getOperand(0))) return false;
  if (isa<AtomicCmpXchgInst>(access)) return loop.isLoopInvariant(access.getOperand(1));
  using enum AtomicRMWInst::BinOp;
  const auto* update = dyn_cast<AtomicRMWInst>(&access);
  return !update || match(update->getValOperand(), m_Zero()) ||
         is_contained({Xchg, And, Or, Min, Max, UMin, UMax}, update->getOperation());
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
  const bool has_fence = holds(is_fence_or_sleep);
  const bool meets =
      holds([](const Instruction& each) { return ir::op_of(each) == ir::Op::sync_warp; });
  if (!has_fence && !meets && !holds(observes)) return {};
  const ExitSlice slice(loop, dominators);
  const bool is_written = any_of(slice.found, IsaPred<StoreInst, MemIntrinsic>);
  const auto sees_others = [&](const Instruction& access) {
    if (!isa<LoadInst>(access) || observes(access)) return observes(access);
    // __syncwarp makes a GPU load again too, but is more often there for the warp's own stores.
    return has_fence || (meets && !is_written && ir::is_block_memory(access.getOperand(0)));
  };
  Wait wait{.is_within_block = true};
  for (const Instruction* access : slice.found) {
    if (!sees_others(*access) || retries_until_swapped(loop, *access)) continue;
    wait.is_within_block &= !isa<CallInst>(access) && ir::is_block_memory(access->getOperand(0));
    if (wait.polls) continue;
    wait.polls = polls(loop, *access);
    if (!wait || wait.polls) wait.access = access;
  }
  const auto changes_anything = [&](const Instruction& step) {
    if (&step == wait.access) return !loop.hasLoopInvariantOperands(&step);
    if (isa<PHINode>(step))
      return step.getParent() == loop.getHeader() && slice.found.contains(&step);
    return step.mayWriteToMemory() && !isa<LoadInst, FenceInst>(step);
  };
  wait.is_futile = wait.polls && !holds(changes_anything);
  return wait;
}

bool decides_exit(const Instruction& instruction, const Loop& loop,
                  const DominatorTree& dominators) {
  return ExitSlice(loop, dominators).found.contains(&instruction);
}

std::string find_block_wait(const Module& module) {
  for (const Function& function : module) {
    for (const Instruction& instruction : instructions(function)) {
      if (observes_other_blocks(instruction)) return ir::source_line(instruction);
    }
  }
  return "";
}

bool may_signal(Module& module) {
  const auto signals = [](const Instruction& instruction) {
    if (const Value* pointer = getLoadStorePointerOperand(&instruction)) {
      return (instruction.isVolatile() || instruction.isAtomic()) &&
             !ir::is_block_memory(pointer) && !isa<AllocaInst>(getUnderlyingObject(pointer));
    }
    return isa<FenceInst>(instruction) || ir::has(instruction, ir::fence | ir::sleeps);
  };
  return any_of(module, [&](Function& function) {
    if (function.isDeclaration()) return false;
    const DominatorTree dominators(function);
    const LoopInfo loops(dominators);
    return any_of(instructions(function), signals) ||
           any_of(loops.getLoopsInPreorder(), [&](const Loop* loop) {
             const Wait wait = find_wait(*loop, dominators);
             return wait && !wait.is_within_block;
           });
  });
}

}  // namespace lanewise::analysis
