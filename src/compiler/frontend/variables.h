#pragma once

#include "frontend/translation_unit.h"

namespace lanewise::frontend {

// Decides which globals the program owns, gives exactly those external linkage, and describes
// them: all that can change, and the constants that hold an address or whose own may be kept. The
// other constants that have a name are described too. Function pointers must be numbers already.
void export_variables(llvm::Module& module,
                      const std::map<std::string, NamedVariable>& variables_by_symbol,
                      protocol::ParsedProgram& parsed);

}  // namespace lanewise::frontend
