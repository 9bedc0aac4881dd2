#pragma once

#include <llvm/IR/Instructions.h>

#include <vector>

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
  bool threads_may_part = false;  // some may have returned, or be waiting at another barrier
};

// Removes the barriers, and deals with each value that is live across one: indices are computed
// again, uniform values go to a variable, and the rest to an array in block memory with room for
// `slots` threads. After Karrenberg and Hack, "Improving Performance of OpenCL on CPUs" (2012).
CarriedValues carry_values_across_barriers(llvm::Function& function, unsigned slots);

}  // namespace lanewise::cpu
