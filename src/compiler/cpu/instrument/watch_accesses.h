#pragma once

#include <llvm/IR/Function.h>

#include "cpu/instrument/tables.h"

namespace lanewise::cpu {

// Whether threads may use volatile memory to signal to each other. If not, it can only be meant
// for the lanes of a warp in lockstep.
bool signals_through_memory(const llvm::Module& module);

// Reports each access, with the pointer that it was computed from, and each fence.
void watch_accesses(llvm::Function& function, Tables& tables, bool volatile_signals);

}  // namespace lanewise::cpu
