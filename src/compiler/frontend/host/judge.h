#pragma once

#include <span>

#include "frontend/host/error_log.h"
#include "frontend/host/tokens.h"

namespace lanewise::frontend {

// Shows each error in `log` that could change a kernel or hide one, and reports the kernels and
// launches that Clang lost. If nothing is shown, code can be generated as if there were no errors.
void judge_errors(std::span<clang::Decl* const> top_level, const Tokens& tokens, ErrorLog& log,
                  clang::DiagnosticsEngine& diagnostics);

}  // namespace lanewise::frontend
