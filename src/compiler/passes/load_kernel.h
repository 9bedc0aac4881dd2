#pragma once

#include <llvm/IR/Module.h>

#include <memory>
#include <string_view>

namespace lanewise::passes {

// Opens bitcode without reading any function's body. The bytes must outlive the reading.
std::unique_ptr<llvm::Module> open_bitcode(llvm::LLVMContext& context, std::string_view bitcode);

// Reads the kernel called `symbol` and the functions that it reaches. The rest become declarations.
std::unique_ptr<llvm::Module> load_kernel(llvm::LLVMContext& context, std::string_view bitcode,
                                          const std::string& symbol);
std::unique_ptr<llvm::Module> load_kernels(llvm::LLVMContext& context, std::string_view bitcode,
                                           llvm::ArrayRef<std::string> symbols);

}  // namespace lanewise::passes
