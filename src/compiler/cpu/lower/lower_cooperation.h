#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cpu {

// Whether the instruction is a barrier or a warp operation that the CPU supports.
bool is_cooperation(const llvm::Instruction& instruction);

// For the fiber engine: turns barriers and warp operations into calls to its scheduler.
void lower_cooperation(llvm::Module& module);

}  // namespace lanewise::cpu
