#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace lanewise::cuda {

// LLVM's registers have no type, and it stores the low bytes of a wide one directly. If the
// assembler takes that register for a float, it converts the number instead of cutting its bits. So
// each such store goes through an unsigned copy, which costs no instruction.
std::string type_narrow_stores(llvm::StringRef ptx);

}  // namespace lanewise::cuda
