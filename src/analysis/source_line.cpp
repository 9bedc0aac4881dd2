#include "analysis/source_line.h"

#include <fmt/format.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>

namespace lanewise::analysis {

std::string source_line(const llvm::Instruction& instruction) {
  for (const llvm::DILocation* at = instruction.getDebugLoc(); at; at = at->getInlinedAt()) {
    if (at->getLine() != 0) return fmt::format("{}:{}", at->getFilename().str(), at->getLine());
  }
  return instruction.getFunction()->getName().str();
}

}  // namespace lanewise::analysis
