#pragma once

#include <llvm/IR/Function.h>

#include <optional>
#include <string>

// What makes a kernel unfit for vector code, so that each thread needs a fiber. Each check returns
// the reason, with its source line, and needs normalised code.

namespace lanewise::cpu {

// Operations with no vector form.
std::optional<std::string> find_unsupported_operation(llvm::Function& function);

// The same in a recursive function, and whatever would have to stop there and let others run.
std::optional<std::string> find_obstacle_in_callee(llvm::Function& function);

}  // namespace lanewise::cpu
