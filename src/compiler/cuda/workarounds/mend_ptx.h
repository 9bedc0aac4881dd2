#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace lanewise::cuda {

// Rewrites the lines of LLVM's PTX that the assembler gets wrong, at no cost in instructions.
std::string mend_ptx(llvm::StringRef ptx);

}  // namespace lanewise::cuda
