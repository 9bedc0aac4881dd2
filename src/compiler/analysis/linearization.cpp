#include "analysis/linearization.h"

#include <llvm/IR/CFG.h>

namespace lanewise::analysis {

using namespace llvm;

namespace {

bool merge_into(BitVector& set, const BitVector& more) {
  BitVector before = set;
  set |= more;
  return set != before;
}

}  // namespace

Linearization::Linearization(Function& function) : dominators_(function), loops_(dominators_) {
  append_steps(&function.getEntryBlock(), nullptr);
  for (Step& step : steps_) step.waiting.resize(steps_.size());
}

// Sorts one loop's blocks topologically, with each inner loop standing as one node.
void Linearization::append_steps(BasicBlock* entry, const Loop* scope) {
  auto successors_of = [&](BasicBlock* block) {
    SmallVector<BasicBlock*> next;
    if (const Loop* inner = loops_.getLoopFor(block); inner != scope) {
      inner->getExitBlocks(next);
    } else {
      append_range(next, successors(block));
    }
    return next;
  };

  SmallVector<BasicBlock*> post_order;
  SmallPtrSet<BasicBlock*, 32> seen{entry};
  std::vector<std::pair<BasicBlock*, SmallVector<BasicBlock*>>> path{{entry, successors_of(entry)}};
  while (!path.empty()) {
    if (path.back().second.empty()) {
      post_order.push_back(path.back().first);
      path.pop_back();
      continue;
    }
    BasicBlock* next = path.back().second.pop_back_val();
    if ((!scope || scope->contains(next)) && seen.insert(next).second) {
      path.emplace_back(next, successors_of(next));
    }
  }

  for (BasicBlock* block : reverse(post_order)) {
    if (const Loop* inner = loops_.getLoopFor(block); inner != scope) {
      append_steps(block, inner);
      loop_ends_[inner] = steps_.size();
      steps_.push_back({.block = block, .ends_loop = true});
    } else {
      indices_[block] = steps_.size();
      steps_.push_back({.block = block});
    }
  }
}

unsigned Linearization::target_of(const BasicBlock* from, const BasicBlock* to) const {
  return index_of(to) > index_of(from) ? index_of(to) : end_of(loops_.getLoopFor(to));
}

void Linearization::propagate() {
  for (bool changed = true; changed;) {
    changed = false;
    for (unsigned index = 0; index < steps_.size(); ++index) changed |= propagate_from(index);
  }
}

// Moves to the earliest of the steps at which threads may wait.
bool Linearization::advance(BitVector waiting) {
  int next = waiting.find_first();
  return next >= 0 && merge_into(steps_[next].waiting, waiting.reset(next));
}

bool Linearization::propagate_from(unsigned index) {
  const Step& step = steps_[index];
  for (unsigned later : step.waiting.set_bits()) steps_[later].may_be_idle = true;
  bool changed = step.may_be_idle && advance(step.waiting);
  if (step.ends_loop) {
    return merge_into(steps_[index_of(step.block)].waiting, step.waiting) || changed;
  }

  BitVector all_targets = step.waiting;
  for (const BasicBlock* successor : successors(step.block)) {
    unsigned target = target_of(step.block, successor);
    if (step.waiting.test(target)) steps_[index_of(successor)].joins = true;
    all_targets.set(target);
    if (step.diverges) {
      steps_[target].may_be_idle = true;
    } else {
      changed |= advance(BitVector(step.waiting).set(target));
    }
  }
  if (step.diverges || succ_empty(step.block)) changed |= advance(all_targets);
  return changed;
}

const BasicBlock* Linearization::same_threads_as(const BasicBlock* block) const {
  if (loops_.isLoopHeader(block)) return nullptr;
  const DomTreeNode* node = dominators_.getNode(block)->getIDom();
  while (node && loops_.getLoopFor(node->getBlock()) != loops_.getLoopFor(block)) {
    node = node->getIDom();
  }
  if (!node) return nullptr;

  // Every path from the dominator must arrive here before any later step.
  unsigned goal = index_of(block);
  BitVector reached(steps_.size());
  reached.set(index_of(node->getBlock()));
  for (int index = reached.find_first(); index >= 0; index = reached.find_next(index)) {
    if (unsigned(index) > goal) return nullptr;
    const Step& step = steps_[index];
    if (unsigned(index) == goal || step.ends_loop) continue;
    if (succ_empty(step.block)) return nullptr;
    for (const BasicBlock* next : successors(step.block)) reached.set(target_of(step.block, next));
  }
  return node->getBlock();
}

}  // namespace lanewise::analysis
