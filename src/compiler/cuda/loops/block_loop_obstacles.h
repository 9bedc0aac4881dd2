#pragma once

#include <string>

#include "passes/prepare_kernel.h"

namespace lanewise::cuda {

// Why one block may not run several of this kernel's in turn, with the source line. Empty if it
// may.
std::string find_block_loop_obstacle(const passes::PreparedKernel& prepared, Scheduling scheduling);

}  // namespace lanewise::cuda
