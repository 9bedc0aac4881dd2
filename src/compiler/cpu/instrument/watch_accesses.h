#pragma once

#include <llvm/IR/Instructions.h>

#include "cpu/instrument/tables.h"

namespace lanewise::cpu {

// Whether threads may use volatile memory to signal to each other. If not, it can only be meant
// for the lanes of a warp in lockstep.
bool signals_through_memory(const llvm::Module& module);

// An access's address, which the result of its report must replace.
struct Redirection {
  llvm::Use* address;
  llvm::CallInst* report;
};
using Redirections = std::vector<Redirection>;

// Reports each access, with the pointer that it was computed from, and each fence.
Redirections watch_accesses(llvm::Function& function, Tables& tables, bool volatile_signals);

}  // namespace lanewise::cpu
