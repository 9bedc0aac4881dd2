#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <string>

namespace lanewise::cuda {

// For the newest architecture that LLVM knows and the GPU runs, with the lowest PTX version that
// suits it, so that old drivers accept the code. Large parameters and inline PTX need a recent one.
llvm::TargetMachine& target_machine(int compute_capability, bool needs_recent_ptx);

// Throws a CompileError for what the target lacks.
std::string emit_ptx(llvm::Module& module, llvm::TargetMachine& machine);

}  // namespace lanewise::cuda
