#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <string_view>

namespace lanewise::transform {

// Runs LLVM passes, written as for `opt -passes=`, with the costs of `machine` if there is one.
// No function counts as the C library's, so no call is folded with the host's libm or invented.
void run_pipeline(llvm::Module& module, std::string_view passes,
                  llvm::TargetMachine* machine = nullptr);
void run_pipeline(llvm::Function& function, std::string_view passes,
                  llvm::TargetMachine* machine = nullptr);

}  // namespace lanewise::transform
