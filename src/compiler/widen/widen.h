#pragma once

#include "widen/lane_builder.h"

namespace lanewise::widen {

// Makes a function that does for a whole tile what the builder's thread does for one of its lanes.
// Uniform branches stay branches, divergent ones become masks, and a block with no active lane is
// skipped. Needs one return, of a uniform value.
//
//   if (x[i] > 0) y[i] = 1;      mask = load(x + i) > 0;  if (any(mask)) store(y + i, 1, mask)
llvm::Function* widen_function(LaneBuilder& builder);

}  // namespace lanewise::widen
