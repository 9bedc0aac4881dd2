#pragma once

#include <llvm/IR/Function.h>

#include <string>

namespace lanewise::cuda {

// Throws a CompileError with the source line if the module needs libdevice and `path` is empty.
void check_libdevice(const llvm::Module& module, const std::string& path);

// Gives bodies to the math functions that the kernel's module calls, from NVIDIA's library at
// `path`. It is read only if there are any; then an empty path is a CompileError.
void link_libdevice(llvm::Function& kernel, const std::string& path, int compute_capability);

// libdevice has __tanhf only from CUDA 12.8 on, so this gives it the instruction, or else tanhf.
void lower_fast_tanh(llvm::Module& module, int compute_capability);

}  // namespace lanewise::cuda
