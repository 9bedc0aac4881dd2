#pragma once

#include "cpu/vectorize/emit/vector_builder.h"
#include "cpu/vectorize/prepare/regions.h"

namespace lanewise::cpu {

// Emits the loops that run a region for every thread of the block, tile by tile, and erases the
// region's function. `private_slots` is as for place_threads. Returns the calls to inline.
llvm::SmallVector<llvm::CallInst*> emit_region(llvm::IRBuilderBase& builder, const Region& region,
                                               VectorJob& job, unsigned private_slots);

}  // namespace lanewise::cpu
