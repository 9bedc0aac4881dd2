#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::passes {

// Takes whole multiples out of a division by a constant, so that what all threads share and what
// each has for itself end up in different values.
//
//   (blockIdx.y * 5 + threadIdx.y) / 5      blockIdx.y + threadIdx.y / 5
//   (blockIdx.y * 5 + threadIdx.y) % 5      threadIdx.y % 5
//
// Returns whether it has changed anything.
bool split_digits(llvm::Function& function);

}  // namespace lanewise::passes
