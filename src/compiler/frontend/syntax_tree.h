#pragma once

#include <clang/AST/ASTConsumer.h>

#include <clang/AST/Decl.h>
#include <memory>

namespace lanewise::frontend {

// Adapts declarations before code is generated for them. It keeps static variables that only the
// host uses, and gives constant oversized shifts, which Clang would fold to poison, the GPU's
// result.
std::unique_ptr<clang::ASTConsumer> make_syntax_tree_adapter(bool is_checked);

// Whether the host may ask for a variable by name, so that it must exist even if no kernel uses it.
bool is_for_the_host(const clang::VarDecl& variable);

}  // namespace lanewise::frontend
