#pragma once

#include <llvm/IR/IRBuilder.h>

#include "cpu/vectorize/prepare/region_copy.h"

namespace lanewise::cpu {

// Many regions have work only for a block's first threads, and the loop over tiles can end there.
//
//   if (t < gap) s[t] += s[t + gap];      gap threads
//   if (t == 0) out[blockIdx.x] = s[0];   one
//
// Emits, for the region's caller, a number from 1 to `extent` that threadIdx is below on that axis
// in every thread with work. Returns null if there is none to be found.
llvm::Value* count_working_threads(llvm::IRBuilderBase& caller, const Region& region, unsigned axis,
                                   std::int64_t extent);

}  // namespace lanewise::cpu
