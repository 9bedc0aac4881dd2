#pragma once

// Gives a thread the ways by which it parks, for the warp level. Each is a branch that is seldom
// taken, so a lock that is free, or a warp that is whole, costs no more than a test.
//
//   while (!flag) {}       for (again = false;; again = true) { if (again) CUT; if (flag) break; }
//   y = shfl(mask, x)      if (mask & live & ~here) { post request; CUT; y = result; } else ...

#include "abi/warps.h"
#include "cpu/vectorize/warps/choose_level.h"

namespace lanewise::cpu {

struct Cut {
  abi::CutKind kind;
  std::string line;
  // Stands where lanes park, until run_warps cuts the code there. Its operand says whether the lane
  // has only repeated a wait.
  llvm::CallInst* marker;
  bool is_lock = false;  // at most one lane of a warp passes at each attempt
};

struct Cuts {
  std::vector<Cut> all;
  bool may_split_warps = false;
  llvm::Value* warps = nullptr;     // the abi::Warps
  llvm::Value* requests = nullptr;  // an abi::WarpRequest for each thread, if any cut needs them
};

// Stands for the mask of the warp's lanes that have not returned.
inline constexpr const char* live_lanes_function = "lanewise.live_lanes";

// Needs normalised code, before its warp operations are lowered, and leaves it so.
Cuts insert_cuts(llvm::Function& thread, const Cooperation& cooperation, const Dim3& block);

// Makes each barrier a cut. Runs last, since other passes look for barriers.
void cut_at_barriers(llvm::Function& thread, Cuts& cuts);

// In a loop with a barrier all of the block's threads get their turn, but what it waits for may be
// a block that has not started. This makes it give way, on either vector level.
void yield_in_loops_with_barriers(const Cooperation& cooperation);

}  // namespace lanewise::cpu
