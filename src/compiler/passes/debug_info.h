#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::passes {

// All code has lines until it is optimised. This asks that its binary have them too.
void keep_lines(llvm::Module& module);
bool keeps_lines(const llvm::Module& module);

// Says which folder the module's relative paths start from.
void anchor_files(llvm::Module& module, llvm::StringRef directory);
std::string full_path(const llvm::DIFile& file);

// Makes the lines of code that was copied from several functions valid in this one. Each is the
// user's line, with no trace of inlining.
void adopt_source_lines(llvm::Function& function, llvm::StringRef name);

}  // namespace lanewise::passes
