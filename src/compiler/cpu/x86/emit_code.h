#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <string>

namespace lanewise::cpu {

// Runs LLVM's code generator, which changes the module, and returns an object file or assembly.
std::string emit_code(llvm::Module& module, llvm::TargetMachine& machine,
                      llvm::CodeGenFileType type);

}  // namespace lanewise::cpu
