#pragma once

// From what Clang leaves to a program that the back ends take.

#include "frontend/translation_unit.h"
#include "ir/stages.h"

namespace lanewise::frontend {

// `path` names `unit` in a CompileError.
void link(TranslationUnit& program, TranslationUnit unit, const std::string& path);

// The passes that decide results, and so run once for every device and level.
ir::Stages stages(llvm::Module& module, const CodeOptions& options);

// Runs those passes, and describes the kernels and variables. Errors quote the request's sources.
protocol::ParsedProgram settle(TranslationUnit& program, const CodeOptions& options,
                               const protocol::ParseRequest& request);
// The same, and each kernel gets its code.
protocol::ParsedProgram finish(TranslationUnit& program, const CodeOptions& options,
                               const protocol::ParseRequest& request);

}  // namespace lanewise::frontend
