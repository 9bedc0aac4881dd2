#pragma once

#include "ir/stages.h"
#include "passes/prepare_kernel.h"
#include "protocol/cpu.h"

namespace lanewise::cpu {

// Compiles one kernel for the CPU. Throws CompileError for what the CPU or the engine cannot run.
protocol::CpuBinary generate(const protocol::CpuRequest& request);

// The passes that it runs, bound to these arguments. The first fills `prepared` from the request.
ir::Stages stages(llvm::LLVMContext& context, const protocol::CpuRequest& request,
                  passes::PreparedKernel& prepared, protocol::CpuBinary& binary);

}  // namespace lanewise::cpu
