#pragma once

#include "frontend/options.h"
#include "ir/stages.h"
#include "protocol/parse.h"

namespace lanewise::frontend {

// Compiles CUDA C++ to device-neutral IR. Throws CompileError, with the diagnostics, if it cannot.
protocol::ParsedProgram parse(const protocol::ParseRequest& request);

// Its passes that decide results, which are the same for every device and optimisation level.
ir::Stages stages(llvm::Module& module, const Options& options);

}  // namespace lanewise::frontend
