#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::nvcc {

// A kernel has no code until its first launch. Before that, gdb would move a breakpoint in it to
// the next line of host code, and refuse a condition on its variables. So, for -G, the host's
// module gets a function for each of the device's, with its lines and variables, that is never
// called.
void add_breakpoint_anchors(llvm::Module& host, const std::string& embedded_code,
                            llvm::StringRef directory);

}  // namespace lanewise::nvcc
