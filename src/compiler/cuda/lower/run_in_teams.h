#pragma once

// Makes kernels into functions that a team of a resident block can run: see
// device/cuda/thread.h.

#include "passes/hidden_parameters.h"

namespace lanewise::cuda {

// Whether a kernel's threads share memory or a stream, or wait for each other.
bool cooperates(llvm::Function& kernel);
bool uses_warp_masks(llvm::Function& kernel);

// Static shared variables, in a team's memory. Those of different kernels overlap.
struct SharedLayout {
  llvm::DenseMap<const llvm::GlobalVariable*, std::uint64_t> offsets;
  std::uint64_t bytes = 0;  // dynamic shared memory follows
};

SharedLayout lay_out_shared_memory(llvm::ArrayRef<llvm::Function*> kernels);

// Redirects built-in variables, barriers, warp masks and shared memory to the library, which finds
// them through each function's Thread. Throws a CompileError for what it cannot redirect.
void run_in_teams(llvm::Module& module, const passes::PassedValue& threads,
                  const SharedLayout& shared);

// Replaces a call by one of the library's functions, which takes the Thread last.
void call_library_instead(llvm::CallInst& call, llvm::StringRef name,
                          llvm::SmallVector<llvm::Value*> arguments,
                          const passes::PassedValue& threads);

}  // namespace lanewise::cuda
