#include "ir/source_line.h"

#include <llvm/IR/DebugInfoMetadata.h>

#include "frontend/clang/instance.h"

namespace lanewise::ir {

std::string source_line(const llvm::DILocation& location) {
  return fmt::format("{}:{}", location.getFilename().str(), location.getLine());
}

bool is_users_file(llvm::StringRef path) {
  return !path.starts_with(frontend::embedded_root) && !path.contains("/lanewise/cuda/") &&
         !path.contains("/include/c++/") && !path.starts_with("/usr/include/");
}

const llvm::DILocation* users_location(const llvm::Instruction& instruction) {
  const llvm::DILocation* found = nullptr;
  for (const llvm::DILocation* at = instruction.getDebugLoc(); at; at = at->getInlinedAt()) {
    if (at->getLine() == 0) continue;
    found = at;
    if (is_users_file(at->getFilename())) break;
  }
  return found;
}

std::string source_line(const llvm::Instruction& instruction) {
  const llvm::DILocation* at = users_location(instruction);
  return at ? source_line(*at) : instruction.getFunction()->getName().str();
}

}  // namespace lanewise::ir
