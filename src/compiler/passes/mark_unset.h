#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::passes {

// Promoting a local variable to registers forgets that it was never set. So, for checked mode, each
// small one first gets a mark as its value.
void mark_unset(llvm::Module& module);

enum class Unset { no, field, scalar };
Unset unset_mark(const llvm::Value& value);

// Where a variable's life starts anew, as in each iteration of a loop.
llvm::SmallVector<llvm::Instruction*> births_of(llvm::AllocaInst& variable);
bool has_fields(const llvm::Type* type);

}  // namespace lanewise::passes
