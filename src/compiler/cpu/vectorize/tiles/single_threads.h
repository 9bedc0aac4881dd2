#pragma once

// A region runs one thread at a time if its threads go their own ways through memory. Such code
// mostly waits for mispredicted branches and for the caches.
//
//   for (e = first[v]; e < first[v + 1]; ++e)      unrolled, and fetched ahead
//     if (depth[to[e]] < 0) depth[to[e]] = level;  stores always, if need be to a spare place

#include <llvm/IR/Function.h>

#include "cpu/vectorize/emit/vector_job.h"

namespace lanewise::cpu {

// Needs the code of one thread.
void tune_single_thread(llvm::Function& function, const VectorJob& job);

}  // namespace lanewise::cpu
