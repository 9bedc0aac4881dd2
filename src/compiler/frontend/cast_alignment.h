#pragma once

#include <clang/AST/Expr.h>

namespace lanewise::frontend {

// Where a variable is viewed as another type, Clang keeps the variable's alignment, but NVIDIA's
// compiler assumes that of the type. For checked mode, this makes Clang do so too.
void assume_alignment_of_target(clang::ExplicitCastExpr& cast, const clang::ASTContext& context);

}  // namespace lanewise::frontend
