#pragma once

#include <clang/Lex/Preprocessor.h>

#include "frontend/host/tokens.h"

namespace lanewise::frontend {

// Lets the headers of host libraries be absent. A test of such a library's version then takes an
// arbitrary branch, so every statement that it guards, and every use of a macro that it defines,
// gets an error, to be judged like any other.
void allow_absent_headers(clang::Preprocessor& preprocessor, const Tokens& tokens);

}  // namespace lanewise::frontend
