#pragma once

#include <llvm/IR/Function.h>

#include <optional>
#include <string>

#include "lanewise/dim3.h"

// What makes a kernel unfit to run its threads in lockstep. Each check returns the reason, with its
// source line, and needs normalised code.

namespace lanewise::cpu {

// Recursion, threads that wait for each other, and warp operations that pair up across branches.
// Runs before warp operations are lowered.
std::optional<std::string> find_scheduling_obstacle(llvm::Function& function, const Dim3& block);

// Operations with no vector form. Runs after warp operations are lowered.
std::optional<std::string> find_unsupported_operation(llvm::Function& function);

// A loop with a barrier is no obstacle even if it waits, but what it waits for may be a block that
// has no thread to run on. This makes such loops give way.
void yield_where_blocks_poll(llvm::Function& function);

}  // namespace lanewise::cpu
