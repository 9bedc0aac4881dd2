#pragma once

#include <llvm/IR/Function.h>

#include "cpu/lower/retarget.h"
#include "lanewise/options.h"

namespace lanewise::cpu {

inline constexpr const char* entry_symbol = "lanewise_entry";

// Whether an instruction reads the thread index, the block index or the grid size.
bool reads_position(const llvm::Instruction& instruction);

// Inlines a kernel, which takes `parameters` and then the scratch area, into an engine's
// abi::Entry.
void build_entry(llvm::Function& kernel, llvm::ArrayRef<PackedParameter> parameters, Engine engine);

}  // namespace lanewise::cpu
