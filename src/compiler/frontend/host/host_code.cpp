#include "frontend/host/host_code.h"

#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>

#include <functional>

#include "frontend/host/absent_headers.h"
#include "frontend/host/judge.h"
#include "frontend/host/nvcc_dialect.h"
#include "frontend/host/recovery.h"
#include "frontend/host/spaces.h"
#include "frontend/host/stand_ins.h"

namespace lanewise::frontend {
namespace {

using namespace clang;

class HostCode final : public SemaConsumer {
 public:
  HostCode(CompilerInstance& compiler, ErrorLog& log, std::unique_ptr<ASTConsumer> generator)
      : log_(log),
        generator_(std::move(generator)),
        dialect_(compiler, log),
        tokens_(dialect_.tokens()) {
    allow_absent_headers(compiler.getPreprocessor(), tokens_);
  }

  void Initialize(ASTContext& context) override { generator_->Initialize(context); }

  void InitializeSema(Sema& sema) override {
    sema_ = &sema;
    dialect_.InitializeSema(sema);
    log_.follow(&sema);
  }

  // The launches of Thrust and CUB are theirs, not the source's.
  bool shouldSkipFunctionBody(Decl* declaration) override {
    FunctionDecl* function = declaration->getAsFunction();
    if (!function) return false;
    dialect_.shouldSkipFunctionBody(declaration);
    // A guess at a misspelt name is slow, and no help for code that is never run.
    sema_->DisableTypoCorrection = !is_marked_for_device(*function);
    return !may_run_on_device(*function) && is_embedded(*function);
  }

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    dialect_.HandleTopLevelDecl(group);
    // Sema takes its own external source only after InitializeSema.
    if (top_level_.empty()) provide_stand_ins(*sema_, tokens_);
    for (Decl* declaration : group) {
      top_level_.push_back(declaration);
      protect(*declaration);
    }
    postpone([=, this] {
      for (Decl* declaration : group) {
        if (!declaration->isInvalidDecl())
          generator_->HandleTopLevelDecl(DeclGroupRef(declaration));
      }
    });
    return true;
  }

  void HandleInterestingDecl(DeclGroupRef group) override {
    postpone([=, this] { generator_->HandleInterestingDecl(group); });
  }

  void HandleInlineFunctionDefinition(FunctionDecl* function) override {
    dialect_.HandleInlineFunctionDefinition(function);
    protect(*function);
    if (may_run_on_device(*function) && !function->isInvalidDecl()) {
      postpone([=, this] { generator_->HandleInlineFunctionDefinition(function); });
    }
  }

  void HandleCXXStaticMemberVarInstantiation(VarDecl* variable) override {
    if (variable->isInvalidDecl()) return;
    postpone([=, this] { generator_->HandleCXXStaticMemberVarInstantiation(variable); });
  }

  void HandleTagDeclDefinition(TagDecl* tag) override {
    dialect_.HandleTagDeclDefinition(tag);
    if (!tag->isInvalidDecl()) postpone([=, this] { generator_->HandleTagDeclDefinition(tag); });
  }

  void HandleVTable(CXXRecordDecl* record) override {
    if (!record->isInvalidDecl()) postpone([=, this] { generator_->HandleVTable(record); });
  }

  void HandleTranslationUnit(ASTContext& context) override {
    dialect_.HandleTranslationUnit(context);
    log_.follow(nullptr);
    DiagnosticsEngine& diagnostics = context.getDiagnostics();
    if (diagnostics.hasFatalErrorOccurred()) return;
    if (diagnostics.hasErrorOccurred()) judge_errors(top_level_, tokens_, log_, diagnostics);
    if (!log_.shown_errors().empty()) return;
    diagnostics.Reset(/*soft=*/true);
    for (const auto& step : std::exchange(postponed_, {})) step();
    generator_->HandleTranslationUnit(context);
  }

 private:
  void postpone(std::function<void()> step) { postponed_.push_back(std::move(step)); }

  void protect(Decl& declaration) {
    if (!tokens_.is_users(declaration.getLocation())) return;
    if (FunctionDecl* function = declaration.getAsFunction()) {
      protect_launches(*sema_, *function);
    } else if (isa<NamespaceDecl, LinkageSpecDecl>(declaration)) {
      for (Decl* member : cast<DeclContext>(declaration).decls()) protect(*member);
    }
  }

  ErrorLog& log_;
  std::unique_ptr<ASTConsumer> generator_;
  NvccDialect dialect_;
  const Tokens& tokens_;
  Sema* sema_ = nullptr;
  std::vector<Decl*> top_level_;
  std::vector<std::function<void()>> postponed_;
};

}  // namespace

std::unique_ptr<ASTConsumer> tolerate_host_errors(CompilerInstance& compiler, ErrorLog& log,
                                                  std::unique_ptr<ASTConsumer> generator) {
  return std::make_unique<HostCode>(compiler, log, std::move(generator));
}

}  // namespace lanewise::frontend
