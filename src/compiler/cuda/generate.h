#pragma once

#include "protocol/cuda.h"

namespace lanewise::cuda {

// Compiles one kernel to PTX. Throws CompileError for what the GPU cannot run.
protocol::GpuBinary generate(const protocol::GpuRequest& request);

}  // namespace lanewise::cuda
