#pragma once

#include "cpu/vectorize/emit/vector_builder.h"
#include "cpu/vectorize/prepare/placement.h"
#include "cpu/vectorize/prepare/regions.h"

namespace lanewise::cpu {

// Emits the loops that run a region for every thread of the block, tile by tile, and erases the
// region's function. `private_slots` is as for place_threads. Returns the calls to inline.
llvm::SmallVector<llvm::CallInst*> emit_region(llvm::IRBuilderBase& builder, const Region& region,
                                               VectorJob& job, unsigned private_slots);

// The same for one tile, given by its first thread: a warp or, as a fallback, a single thread.
// Unless it `is_fallback`, the call may return false, having done nothing, if an assumption fails.
llvm::CallInst* emit_tile(llvm::IRBuilderBase& builder, const Region& region, const BlockTile& tile,
                          llvm::Value* first, VectorJob& job, unsigned private_slots,
                          bool is_fallback);

}  // namespace lanewise::cpu
