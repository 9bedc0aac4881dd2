#pragma once

#include <llvm/IR/Instruction.h>

#include <string>

namespace lanewise::ir {

// "file:line" of the user's code that an instruction came from, for errors and remarks.
std::string source_line(const llvm::Instruction& instruction);
std::string source_line(const llvm::DILocation& location);

}  // namespace lanewise::ir
