#pragma once

#include "passes/prepare_kernel.h"

namespace lanewise::cuda {

// The bytes of parameters that it adds, with padding.
inline constexpr std::uint64_t block_loop_parameter_bytes = 28;

// Makes each block of a one-dimensional grid run blocks of another grid in turn, with the
// parameters that protocol::BlockLoop describes. `scheduling` is not standard, and
// find_block_loop_obstacle has found nothing.
void loop_over_blocks(passes::PreparedKernel& prepared, Scheduling scheduling);

}  // namespace lanewise::cuda
