#pragma once

// What nvcc accepts with at most a warning, and Clang does not.

#include <clang/AST/Decl.h>

#include "frontend/host/error_log.h"
#include "frontend/host/tokens.h"

namespace lanewise::frontend {

// Clang overloads functions on their execution space, where nvcc takes them for one function. This
// is the earlier declaration that nvcc would join `definition` to, or null.
clang::FunctionDecl* find_separated_declaration(const clang::FunctionDecl& definition);

// Call these before the definition's body is parsed. They return whether they undid its error.
// The first joins it to its separated declaration, in all the spaces of both.
bool join_declarations(clang::Sema& sema, clang::FunctionDecl& definition);
// The second lets it take the place of a built-in function, such as `abs` or `fminf`.
bool override_built_in(clang::Sema& sema, clang::FunctionDecl& definition);

// Call this as Clang reports an error. It does what Clang refused to, and returns whether it could.
bool undo_refusal(const clang::Diagnostic& error);

// Whether Clang carries on after this error just as nvcc would.
bool is_harmless(const Message& error, const Tokens& tokens);

}  // namespace lanewise::frontend
