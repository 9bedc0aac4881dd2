#pragma once

#include <clang/AST/ASTConsumer.h>

#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>
#include <memory>

namespace lanewise::frontend {

// Where a variable is viewed as another type, Clang keeps the variable's alignment, but NVIDIA's
// compiler assumes that of the type. For checked mode, this makes Clang do so too.
void assume_alignment_of_target(clang::ExplicitCastExpr& cast, const clang::ASTContext& context);

// Adapts declarations before code is generated for them. It keeps static variables that only the
// host uses, and gives constant oversized shifts, which Clang would fold to poison, the GPU's
// result.
std::unique_ptr<clang::ASTConsumer> make_syntax_tree_adapter(bool is_checked);

}  // namespace lanewise::frontend
