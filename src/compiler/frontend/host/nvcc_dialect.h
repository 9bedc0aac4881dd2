#pragma once

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Sema/SemaConsumer.h>

#include "frontend/host/error_log.h"
#include "frontend/host/loose_asm.h"
#include "frontend/host/loose_templates.h"
#include "frontend/host/tokens.h"

namespace lanewise::frontend {

// Makes Clang accept what nvcc does. It must see each declaration before a code generator, and
// needs the option SkipFunctionBodies, though it skips none.
class NvccDialect final : public clang::SemaConsumer {
 public:
  NvccDialect(clang::CompilerInstance& compiler, ErrorLog& log);

  const Tokens& tokens() const { return tokens_; }

  void InitializeSema(clang::Sema& sema) override;
  bool shouldSkipFunctionBody(clang::Decl* declaration) override;
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override;
  void HandleInlineFunctionDefinition(clang::FunctionDecl* function) override;
  void HandleTagDeclDefinition(clang::TagDecl* tag) override;
  void HandleTranslationUnit(clang::ASTContext&) override { forgive_harmless(); }

 private:
  void adapt(clang::Decl& declaration);
  void forgive_harmless();

  ErrorLog& log_;
  Tokens tokens_;
  AsmMender statements_;
  TemplateMender templates_;
  clang::Sema* sema_ = nullptr;
  std::size_t messages_seen_ = 0;
  bool has_true_error_ = false;
};

}  // namespace lanewise::frontend
