#pragma once

// Where a block is one whole row of an array, as in a fused stencil, the tests at the row's two
// ends have constant masks once the first and the last tile have code of their own.

#include <llvm/IR/Function.h>

#include "widen/lane_ops.h"

namespace lanewise::cpu {

// Whether it is a comparison that threadIdx.x alone decides. Once threads are placed, `origin` is
// where their tile starts along x.
bool is_border_test(const llvm::Instruction& instruction, const llvm::Value* origin = nullptr);

// Turns `if (a && b)` into two branches where only one of them differs from lane to lane, which
// keeps the other out of the mask.
void split_uniform_tests(llvm::Function& function, const widen::Tile& tile);

}  // namespace lanewise::cpu
