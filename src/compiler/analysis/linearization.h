#pragma once

#include <llvm/ADT/BitVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <vector>

namespace lanewise::analysis {

// The order in which a group of threads that share one instruction pointer visits a function's
// blocks, and where the group's other threads may be waiting meanwhile. The group always runs the
// earliest step at which any thread waits, so uniform branches stay branches. This is Moll and
// Hack's "Partial Control-Flow Linearization" (2018), extended to divergent loops.
//
//   if (t < 5) a(); else b();  c();       a, then b, with the others waiting at c
//
// Any function has an order, in which a whole loop precedes what follows it. The rest needs a
// reducible function with no unreachable block.
class Linearization {
 public:
  // A block, or the end of a loop, where threads wait for its next iteration.
  struct Step {
    llvm::BasicBlock* block = nullptr;  // the header, at the end of a loop
    bool ends_loop = false;
    bool diverges = false;     // its threads may take different successors
    bool may_be_idle = false;  // the group may come here with no thread to run
    bool joins = false;        // threads may arrive by different edges or at different times
    llvm::BitVector waiting;   // the later steps at which other threads may wait
  };

  explicit Linearization(llvm::Function& function);

  void mark_divergent(const llvm::BasicBlock* block) { steps_[index_of(block)].diverges = true; }
  // Brings the steps up to date with the branches marked so far.
  void propagate();

  const std::vector<Step>& steps() const { return steps_; }
  const Step& step_of(const llvm::BasicBlock* block) const { return steps_[index_of(block)]; }
  unsigned index_of(const llvm::BasicBlock* block) const { return indices_.lookup(block); }
  unsigned end_of(const llvm::Loop* loop) const { return loop_ends_.lookup(loop); }
  // The step at which threads wait once they have taken this edge.
  unsigned target_of(const llvm::BasicBlock* from, const llvm::BasicBlock* to) const;
  // An earlier block that always runs with exactly this block's threads, or null.
  const llvm::BasicBlock* same_threads_as(const llvm::BasicBlock* block) const;

  const llvm::LoopInfo& loops() const { return loops_; }
  const llvm::DominatorTree& dominators() const { return dominators_; }

 private:
  void append_steps(llvm::BasicBlock* entry, const llvm::Loop* scope);
  bool propagate_from(unsigned index);
  bool advance(llvm::BitVector waiting);

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  std::vector<Step> steps_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> indices_;
  llvm::DenseMap<const llvm::Loop*, unsigned> loop_ends_;
};

}  // namespace lanewise::analysis
