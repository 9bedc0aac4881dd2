#pragma once

// Where a thread may wait for another. Needs inlined code with its locals in registers. A loop in
// which no wait is found ends, or not, whatever other threads do between two barriers.
//
//   while (!flag[0]) __threadfence();                    waits, and polls
//   while (j < end) if (volatile_done[col[j]]) ++j;      may wait
//   do { seen = old; old = atomicCAS(p, seen, f(seen)); } while (old != seen);     does not

#include <llvm/Analysis/LoopInfo.h>

#include <string>

namespace lanewise::analysis {

struct Wait {
  const llvm::Instruction* access = nullptr;  // on whose result leaving the loop may depend
  bool polls = false;            // it keeps to one address and makes no progress of its own
  bool is_within_block = false;  // all that it watches is in shared memory
  bool is_futile = false;        // it polls, and no attempt differs from the last in any way

  explicit operator bool() const { return access != nullptr; }
};

Wait find_wait(const llvm::Loop& loop, const llvm::DominatorTree& dominators);

bool decides_exit(const llvm::Instruction& instruction, const llvm::Loop& loop,
                  const llvm::DominatorTree& dominators);

// The source line at which a block might see another's progress, and so wait for it. Empty if there
// is none, in which case blocks may run in any order.
std::string find_block_wait(const llvm::Module& module);

// Whether code that need not be inlined yet may wait for a store from outside its launch, or make
// one that is waited for.
bool may_signal(llvm::Module& module);

}  // namespace lanewise::analysis
