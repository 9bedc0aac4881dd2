#pragma once

#include "widen/lane_builder.h"

namespace lanewise::widen {

// Makes a function that does for a whole tile what the builder's thread does for one of its lanes.
// Uniform branches stay branches, divergent ones become masks, and a block with no active lane is
// skipped. Needs one return. Parameters and the result are uniform, unless they have the
// varying_attribute and the tile is one row.
//
//   if (x[i] > 0) y[i] = 1;      mask = load(x + i) > 0;  if (any(mask)) store(y + i, 1, mask)
// `on_declaration` gets the function before it has a body, so that it may call itself.
llvm::Function* widen_function(LaneBuilder& builder,
                               llvm::function_ref<void(llvm::Function&)> on_declaration = {});

}  // namespace lanewise::widen
