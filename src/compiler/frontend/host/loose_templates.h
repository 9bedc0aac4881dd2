#pragma once

#include <clang/AST/Decl.h>
#include <clang/Lex/Preprocessor.h>

namespace lanewise::frontend {

// nvcc needs no `template` in `row.get<N>(i)` where the type of `row` is dependent, if it can find
// the member. This adds the word before a call of any member template that the user has declared.
class TemplateMender {
 public:
  explicit TemplateMender(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  void learn_members(const clang::TagDecl& type);
  // Takes each token on its way to the parser.
  void mend(clang::Token& token, bool may_call);

 private:
  bool starts_call_with_arguments(const clang::Token& name) const;

  clang::Preprocessor& preprocessor_;
  llvm::DenseSet<const clang::IdentifierInfo*> names_;
  bool follows_access_ = false;
  bool follows_arguments_ = false;
};

}  // namespace lanewise::frontend
