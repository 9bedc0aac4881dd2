#include "frontend/host/host_code.h"

#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>

#include <functional>

#include "frontend/host/absent_headers.h"
#include "frontend/host/judge.h"
#include "frontend/host/leniency.h"
#include "frontend/host/loose_asm.h"
#include "frontend/host/loose_launches.h"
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
        tokens_(compiler.getSourceManager()),
        mender_(compiler.getPreprocessor()) {
    Preprocessor& preprocessor = compiler.getPreprocessor();
    allow_absent_headers(preprocessor, tokens_);
    mend_launches_in_headers(preprocessor);
    preprocessor.setTokenWatcher([this](const Token& token) {
      tokens_.add(token);
      mender_.mend(const_cast<Token&>(token));  // the very one that the parser gets
    });
    compiler.getDiagnostics().setErrorLimit(0);
  }

  void Initialize(ASTContext& context) override { generator_->Initialize(context); }

  void InitializeSema(Sema& sema) override {
    sema_ = &sema;
    log_.follow(&sema);
  }

  // The launches of Thrust and CUB are theirs, not the source's.
  bool shouldSkipFunctionBody(Decl* declaration) override {
    FunctionDecl* function = declaration->getAsFunction();
    if (!function) return false;
    if (tokens_.is_users(function->getLocation())) reconcile(*function);
    // A guess at a misspelt name is slow, and no help for code that is never run.
    sema_->DisableTypoCorrection = !is_marked_for_device(*function);
    return !may_run_on_device(*function) && is_embedded(*function);
  }

  bool HandleTopLevelDecl(DeclGroupRef group) override {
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
    if (!tag->isInvalidDecl()) postpone([=, this] { generator_->HandleTagDeclDefinition(tag); });
  }

  void HandleVTable(CXXRecordDecl* record) override {
    if (!record->isInvalidDecl()) postpone([=, this] { generator_->HandleVTable(record); });
  }

  void HandleTranslationUnit(ASTContext& context) override {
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

  void reconcile(FunctionDecl& definition) {
    if (!join_declarations(*sema_, definition) && !override_built_in(*sema_, definition)) return;
    for (Message& message : log_.messages()) {
      if (message.place == definition.getLocation()) message.forgive();
    }
  }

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
  Tokens tokens_;
  AsmMender mender_;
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
