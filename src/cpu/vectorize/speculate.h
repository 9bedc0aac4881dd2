#pragma once

#include <llvm/IR/Function.h>

#include "cpu/vectorize/tile.h"

// Nearly all tiles lie well inside a kernel's bounds, where index tests agree in every lane and no
// mask is needed. These passes check such assumptions ahead of time, with scalar arithmetic, and
// rewrite the code to rely on them. Both need placed threads and closed loops.

namespace lanewise::cpu {

// Makes the function return false at once, having done nothing, if a check fails. Returns whether
// there is any check.
bool speculate_on_entry(llvm::Function& function, const Tile& tile, bool small_buffers);

// Checks at the top of each iteration. If a check fails, a plain copy finishes the loop.
void speculate_in_loops(llvm::Function& function, const Tile& tile, bool small_buffers);

}  // namespace lanewise::cpu
