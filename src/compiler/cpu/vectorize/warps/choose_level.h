#pragma once

// Finds where a thread may have to let others of its block run. A kernel with no such place, whose
// threads are proved to meet at the same barriers, runs as regions. Any other runs warp by warp.
//
//   while (atomicCAS(lock, 0, 1)) {}              a loop that waits
//   if (t < 32) { sync; a; } else { b; sync; }    barriers at which threads may part
//   for (...) if (x[t] > j) shfl(~0u, ...);       a warp operation whose lanes may come apart
//
// Needs normalised code, before its warp operations are lowered.

#include <llvm/IR/Instructions.h>

#include "analysis/waits.h"
#include "lanewise/dim3.h"

namespace lanewise::cpu {

struct Cooperation {
  struct WaitingLoop {
    llvm::BasicBlock* header;
    analysis::Wait wait;
    bool has_barrier;  // in each iteration, so that all of the block's threads get their turn
  };

  std::vector<WaitingLoop> loops;
  // The warp operations before which lanes must look whether all that the mask names are there.
  llvm::SmallVector<llvm::CallInst*> checked;
  bool may_split_warps = false;  // some lanes may stop where others of their warp go on
  std::string why_warps;         // with the source line; empty if regions will do
};

// May add a __syncwarp before a matrix operation, to be checked in its place.
Cooperation find_cooperation(llvm::Function& thread, const Dim3& block);

}  // namespace lanewise::cpu
