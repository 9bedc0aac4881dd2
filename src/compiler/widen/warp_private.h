#pragma once

// Says which accesses a kernel arranges warp by warp. Only those can keep a conflict among the
// lanes of one warp: where all threads of the grid do alike, it also comes between two warps, and
// is a race on a GPU too.
//
//   x[blockIdx.x * blockDim.x + threadIdx.x]      no
//   if (threadIdx.x < 32) x[threadIdx.x]          yes, and so is x[row * n + threadIdx.x % 32]
//
// So is every access of a kernel that never asks for its block, which loses little by it.

#include <llvm/IR/Function.h>

#include <vector>

#include "lanewise/dim3.h"

namespace lanewise::widen {

class WarpPrivate {
 public:
  WarpPrivate(const llvm::Function& function, const Dim3& block);

  // `may_run` says which threads may make the access.
  bool holds(const llvm::Value* pointer, const std::vector<bool>& may_run) const;

 private:
  void follow_lane(const llvm::Instruction& lane, std::uint64_t width);

  bool is_for_one_block_ = false;
  llvm::SmallPtrSet<const llvm::Value*, 16> sums_with_lane_;
  llvm::SmallSetVector<const llvm::Value*, 16> from_lane_;
};

}  // namespace lanewise::widen
