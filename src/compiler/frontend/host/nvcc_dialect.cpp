#include "frontend/host/nvcc_dialect.h"

#include <clang/Sema/Sema.h>

#include "frontend/clang/execution_spaces.h"
#include "frontend/host/leniency.h"
#include "frontend/host/loose_launches.h"

namespace lanewise::frontend {

using namespace clang;

NvccDialect::NvccDialect(CompilerInstance& compiler, ErrorLog& log)
    : log_(log),
      tokens_(compiler.getSourceManager()),
      statements_(compiler.getPreprocessor()),
      templates_(compiler.getPreprocessor()) {
  Preprocessor& preprocessor = compiler.getPreprocessor();
  mend_launches_in_headers(preprocessor);
  preprocessor.setTokenWatcher([this](const Token& token) {
    tokens_.add(token);
    auto& parsers = const_cast<Token&>(token);  // the very one that the parser gets
    statements_.mend(parsers);
    // Elsewhere, `Row<M>::get<N>(int)` starts the definition of a specialisation.
    templates_.mend(parsers,
                    sema_ && sema_->CurContext &&
                        (sema_->CurContext->isFunctionOrMethod() || sema_->CurContext->isRecord()));
  });
  compiler.getDiagnostics().setErrorLimit(0);
  log.be_lenient();
}

void NvccDialect::InitializeSema(Sema& sema) {
  sema_ = &sema;
  if (!sema.getLangOpts().CUDAIsDevice) log_.follow_host(sema);
}

bool NvccDialect::shouldSkipFunctionBody(Decl* declaration) {
  FunctionDecl* definition = declaration->getAsFunction();
  log_.begin_body(definition);
  if (definition && tokens_.is_users(definition->getLocation()) &&
      (join_declarations(*sema_, *definition) || override_built_in(*sema_, *definition))) {
    for (Message& message : log_.messages()) {
      if (message.place == definition->getLocation()) message.forgive();
    }
  }
  return false;
}

bool NvccDialect::HandleTopLevelDecl(DeclGroupRef group) {
  for (Decl* declaration : group) adapt(*declaration);
  forgive_harmless();
  return true;
}

void NvccDialect::HandleInlineFunctionDefinition(FunctionDecl* function) {
  adapt(*function);
  forgive_harmless();
}

void NvccDialect::HandleTagDeclDefinition(TagDecl* tag) {
  if (tokens_.is_users(tag->getLocation())) templates_.learn_members(*tag);
  forgive_harmless();
}

void NvccDialect::adapt(Decl& declaration) {
  FunctionDecl* function = declaration.getAsFunction();
  const auto* variable = dyn_cast<VarDecl>(&declaration);
  if (function && tokens_.is_users(function->getLocation())) {
    allow_on_both_sides(*function);
  } else if (variable && variable->isThisDeclarationADefinition() && is_for_the_host(*variable)) {
    // In relocatable code this changes a static variable's symbol, so it must not come later.
    sema_->Context.CUDADeviceVarODRUsedByHost.insert(variable);
  } else if (isa<NamespaceDecl, LinkageSpecDecl>(declaration)) {
    for (Decl* member : cast<DeclContext>(declaration).decls()) adapt(*member);
  }
}

// A code generator ignores everything once Clang has counted an error.
void NvccDialect::forgive_harmless() {
  std::deque<Message>& messages = log_.messages();
  if (messages_seen_ == messages.size()) return;
  for (; messages_seen_ < messages.size(); ++messages_seen_) {
    Message& message = messages[messages_seen_];
    if (is_harmless(message, tokens_)) message.forgive();
    has_true_error_ |= message.is_error;
  }
  if (!has_true_error_) sema_->Diags.Reset(/*soft=*/true);
}

}  // namespace lanewise::frontend
