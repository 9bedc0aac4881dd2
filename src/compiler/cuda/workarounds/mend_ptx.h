#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace lanewise::cuda {

// Rewrites the statements of LLVM's PTX that the assembler gets wrong, at no cost in instructions.
std::string mend_ptx(llvm::StringRef code);

}  // namespace lanewise::cuda
