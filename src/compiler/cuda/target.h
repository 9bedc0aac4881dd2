#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <string>

namespace lanewise::cuda {

// For the newest architecture that LLVM knows and the GPU runs, with a PTX version that old
// drivers accept. Parameters of over 4 KB need a more recent one.
llvm::TargetMachine& target_machine(int compute_capability, bool has_large_parameters);

// Throws a CompileError for what the target lacks.
std::string emit_ptx(llvm::Module& module, llvm::TargetMachine& machine);

}  // namespace lanewise::cuda
