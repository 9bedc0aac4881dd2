#include "ir/source_line.h"

#include <llvm/IR/DebugInfoMetadata.h>

#include "frontend/clang/instance.h"

namespace lanewise::ir {

std::string source_line(const llvm::DILocation& location) {
  return fmt::format("{}:{}", location.getFilename().str(), location.getLine());
}

std::string source_line(const llvm::Instruction& instruction) {
  std::string line = instruction.getFunction()->getName().str();
  for (const llvm::DILocation* at = instruction.getDebugLoc(); at; at = at->getInlinedAt()) {
    if (at->getLine() == 0) continue;
    line = source_line(*at);
    // The user cannot open our headers, so the call that led there is of more use.
    if (!line.starts_with(frontend::embedded_root)) break;
  }
  return line;
}

}  // namespace lanewise::ir
