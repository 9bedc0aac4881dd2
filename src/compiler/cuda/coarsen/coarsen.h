#pragma once

#include "passes/prepare_kernel.h"
#include "protocol/cuda.h"

namespace lanewise::cuda {

// Lets each thread run several neighbours along x, so that their narrow accesses become one of up
// to 16 bytes. Results keep every bit: each logical thread does its own arithmetic in its own
// order.
//
// The kernel gains a last parameter, the x extent of the grid that was asked for, and still runs
// as before if it is launched with that grid and block. Gives up, with a factor of 1, on kernels
// whose accesses are mostly not contiguous, and on those with loops that diverge on data, local
// arrays, volatile accesses or side effects in calls. `factor` is 0 to let it choose.
protocol::Coarsening coarsen(passes::PreparedKernel& prepared, unsigned factor);

}  // namespace lanewise::cuda
