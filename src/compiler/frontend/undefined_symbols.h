#pragma once

#include <llvm/IR/Module.h>

#include "protocol/parse.h"

namespace lanewise::frontend {

// Whether a declaration needs no definition in the source.
bool back_ends_define(const llvm::GlobalObject& global);

// Throws CompileError, with the line of a use, if the module needs a function or a variable that
// neither it nor the back ends define.
void reject_undefined_symbols(const llvm::Module& module, const protocol::ParseRequest& request);

}  // namespace lanewise::frontend
