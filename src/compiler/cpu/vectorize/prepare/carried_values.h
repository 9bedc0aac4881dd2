#pragma once

#include <llvm/IR/IRBuilder.h>

#include <vector>
#include "lanewise/dim3.h"

namespace lanewise::cpu {

// What remains of a kernel's barriers once no SSA value is live across them.
struct CarriedValues {
  // A variable for a value that the whole block shares, and the low bits that are zero in it.
  struct Uniform {
    llvm::AllocaInst* variable;
    unsigned zeros;
  };

  std::vector<llvm::BasicBlock*> resumes;  // the block that follows each barrier, in flow order
  std::vector<Uniform> uniforms;
  // Where a block's other threads may be while some wait at a barrier.
  enum class Others { there_too, returned, at_other_barriers } others = Others::there_too;
};

// Removes the barriers, and deals with each value that is live across one: indices are computed
// again, uniform values go to a variable, and the rest to an array in block memory with room for
// `slots` threads. After Karrenberg and Hack, "Improving Performance of OpenCL on CPUs" (2012).
CarriedValues carry_values_across_barriers(llvm::Function& function, unsigned slots);

// A variable in place of a value that is live at some cuts.
struct LiveVariable {
  llvm::AllocaInst* variable;
  llvm::SmallPtrSet<llvm::BasicBlock*, 8> live_at;  // the blocks that follow them
  bool is_uniform;  // among a warp's lanes, if they have come together
  unsigned zeros;
};

// The same for the warp level, where `starts` follow the cuts. It leaves memory to the caller.
std::vector<LiveVariable> carry_values_in_variables(llvm::Function& function,
                                                    llvm::ArrayRef<llvm::BasicBlock*> starts,
                                                    const Dim3& block);

// This changes nothing, but keeps in sight that so many of the value's low bits are zero.
llvm::Value* with_known_zeros(llvm::IRBuilderBase& builder, llvm::Value* value, unsigned zeros);

}  // namespace lanewise::cpu
