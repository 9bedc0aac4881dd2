#pragma once

// The warp level: each warp is a fiber of vector code, which needs no stack.
//
// The thread's code is cut into regions wherever it may park. A lane that parks stores its live
// values, and a scheduler says which lanes of which warps run which region next; see abi/warps.h.
// Each region has two versions. One is for a whole warp whose lanes agree on the values that they
// should share, and is as fast as the code of the level above. The other takes any lanes. After a
// wait there may be a third, for a single thread.

#include "cpu/vectorize/emit/vector_job.h"
#include "cpu/vectorize/warps/insert_cuts.h"

namespace lanewise::cpu {

// Stands for abi::Position::resumes.
inline constexpr llvm::Intrinsic::ID resumes_register =
    llvm::Intrinsic::nvvm_read_ptx_sreg_envreg29;

// Makes `thread` the body of `block`, which takes the same parameters. Any array with a place for
// each thread has `slots` places. Returns the calls to inline.
llvm::SmallVector<llvm::CallInst*> run_warps(llvm::Function& thread, const Cuts& cuts,
                                             llvm::Function& block, VectorJob& job, unsigned slots);

}  // namespace lanewise::cpu
