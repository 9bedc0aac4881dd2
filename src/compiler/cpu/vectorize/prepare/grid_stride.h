#pragma once

#include <llvm/IR/Function.h>

#include "protocol/variant.h"
#include "widen/address_sums.h"

namespace lanewise::cpu {

// Whether each iteration lands far from the last, as in a grid-stride loop.
bool jumps(const widen::Growth& growth);

bool strides_grid(const llvm::Loop& loop, widen::AddressSums& sums);

// A tile that runs a grid-stride loop to its end takes a few cache lines from each of many distant
// places. This makes the whole block finish each iteration before the next, by adding barriers, so
// that it reads longer stretches in order. Each thread's own order stays as it is.
//
// Needs closed loops. Leaves alone loops that have warp operations or barriers in them, or before
// the place where their threads meet again. Returns whether it changed any.
bool reorder_grid_stride_loops(llvm::Function& thread, const protocol::Specialization& facts);

}  // namespace lanewise::cpu
