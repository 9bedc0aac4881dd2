#pragma once

// Evaluates an integer for every thread of a block. What is not known before the launch, such as an
// argument or a loaded number, gets a large arbitrary value, which is equal for equal expressions.
//
//   threadIdx.x / 32             0, 0, ..., 1, 1, ...      exact
//   threadIdx.x * n              0, N, 2 N, ...            for some N

#include <llvm/IR/Instruction.h>

#include <map>
#include <vector>

#include "lanewise/dim3.h"

namespace lanewise::analysis {

class ThreadValues {
 public:
  struct Values {
    std::vector<std::uint64_t> all;  // by thread, or one for all of them
    bool is_exact = false;           // it depends on nothing but the thread's indices

    std::uint64_t operator[](std::size_t thread) const { return all[all.size() == 1 ? 0 : thread]; }
  };

  using Known = std::map<const llvm::Value*, Values>;

  // `given` has values that are taken as they are, such as a loop's counters in one iteration.
  explicit ThreadValues(const Dim3& block, Known given = {})
      : block_(block), known_(std::move(given)) {}

  const Values& of(const llvm::Value* value) { return find(value, 0); }
  // Only if that is proved.
  bool is_same_within_warps(const llvm::Value* value);

 private:
  const Values& find(const llvm::Value* value, unsigned depth);
  Values evaluate(const llvm::Instruction& instruction, unsigned depth);
  Values thread_index(unsigned axis) const;

  Dim3 block_;
  Known known_;
};

}  // namespace lanewise::analysis
