#pragma once

#include <clang/AST/Decl.h>
#include <llvm/ADT/SetVector.h>

#include <map>
#include <span>

#include "frontend/host/tokens.h"

namespace lanewise::frontend {

// The user's declarations, with the instances of their templates, and every kernel.
struct Survey {
  Survey(std::span<clang::Decl* const> top_level, const Tokens& tokens);

  llvm::SetVector<const clang::FunctionDecl*> functions;
  llvm::SetVector<const clang::VarDecl*> variables;
  // Clang drops an expression that uses one of these, without another error.
  std::multimap<const clang::IdentifierInfo*, const clang::NamedDecl*> invalid;

  // The invalid declarations that `token` could mean inside `user`.
  std::vector<const clang::NamedDecl*> invalid_meanings(const clang::Token& token,
                                                        const clang::Decl& user) const;
};

// The declaration whose text `declaration` has: its template if it is an instance.
const clang::Decl& as_written(const clang::Decl& declaration);

}  // namespace lanewise::frontend
