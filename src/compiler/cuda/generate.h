#pragma once

#include "ir/stages.h"
#include "passes/prepare_kernel.h"
#include "protocol/cuda.h"

namespace lanewise::cuda {

// Compiles one kernel to PTX. Throws CompileError for what the GPU cannot run.
protocol::GpuBinary generate(const protocol::GpuRequest& request);

// The passes that it runs, bound to these arguments. The first fills `prepared` from the request.
ir::Stages stages(llvm::LLVMContext& context, const protocol::GpuRequest& request,
                  passes::PreparedKernel& prepared, protocol::GpuBinary& binary);

}  // namespace lanewise::cuda
