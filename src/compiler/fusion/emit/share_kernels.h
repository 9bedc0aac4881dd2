#pragma once

#include "fusion/emit/side_by_side.h"

namespace lanewise::fusion {

// Builds the plan's kernels, and gives a launch to each step that has code. There is a step for
// each launch. Steps with the same code share a kernel, but for a few long ones, which get their
// own sizes as constants.
void share_kernels(llvm::ArrayRef<Launch> launches,
                   llvm::ArrayRef<protocol::Allocation> allocations, protocol::FusionPlan& plan);

}  // namespace lanewise::fusion
