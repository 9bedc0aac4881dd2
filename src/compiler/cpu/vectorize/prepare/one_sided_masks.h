#pragma once

#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

namespace lanewise::cpu {

// Whether the blocks lie on opposite sides of a branch, and a mask of lanes that is used in the
// first leaves out all that take the other side. Such a mask comes from a ballot of the branch's
// condition, as binary_partition's does.
bool leaves_out_other_side(llvm::Value* mask, llvm::BasicBlock* own, llvm::BasicBlock* other,
                           const llvm::DominatorTree& dominators);

}  // namespace lanewise::cpu
