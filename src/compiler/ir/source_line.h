#pragma once

#include <llvm/IR/Instruction.h>

#include <string>

namespace lanewise::ir {

// Unlike our headers and the libraries'.
bool is_users_file(llvm::StringRef path);
// In a library's code, the call that led there is of more use. Null if it has no line.
const llvm::DILocation* users_location(const llvm::Instruction& instruction);

// "file:line" of the user's code that an instruction came from, for errors and remarks.
std::string source_line(const llvm::Instruction& instruction);
std::string source_line(const llvm::DILocation& location);

}  // namespace lanewise::ir
