#pragma once

#include "cpu/vectorize/tile.h"
#include "cpu/vectorize/vectorize.h"

namespace lanewise::cpu {

// Makes a function that does for a whole tile what `thread` does for one of its lanes. Uniform
// branches stay branches, divergent ones become masks, and a block with no active lane is skipped.
//
// Needs placed threads, closed loops and one return, of a uniform value.
llvm::Function* widen(llvm::Function& thread, const Tile& tile, const VectorTarget& target,
                      bool small_buffers);

}  // namespace lanewise::cpu
