#include "frontend/host/error_log.h"

#include <clang/Sema/Sema.h>

#include "frontend/host/leniency.h"
#include "frontend/host/spaces.h"
#include "frontend/host/stand_ins.h"

namespace lanewise::frontend {

using namespace clang;

std::vector<unsigned> ErrorLog::shown_errors() const {
  std::vector<unsigned> ids;
  for (const Message& message : messages_) {
    if (message.is_error && message.is_shown) ids.push_back(message.id);
  }
  return ids;
}

std::string ErrorLog::shown_text() const {
  constexpr int most_errors = 20;
  std::string text;
  int errors = 0;
  for (const Message& message : messages_) {
    if (!message.is_shown) continue;
    if (message.is_error && ++errors > most_errors) return text + "note: more errors follow\n";
    text += message.text;
  }
  return text;
}

void ErrorLog::HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) {
  if (level != DiagnosticsEngine::Note || messages_.empty()) {
    messages_.push_back(classify(level, diagnostic));
    if (level == DiagnosticsEngine::Warning && is_false_alarm(diagnostic.getID())) {
      messages_.back().forgive();
    }
    if (is_lenient_ && undo_refusal(diagnostic)) messages_.back().forgive();
  }
  printer_.HandleDiagnostic(level, diagnostic);
  messages_.back().text += std::exchange(printed_, "");
}

// The host compiler's options for warnings are not meant for the device's functions, and a return
// may be under an #if.
bool ErrorLog::is_false_alarm(unsigned id) const {
  if (!host_sema_) return false;
  DiagnosticIDs& ids = *host_sema_->Diags.getDiagnosticIDs();
  const bool is_about_return = ids.getWarningOptionForDiag(id) == "return-type";
  const DeclContext* context = host_sema_->CurContext;
  if (is_about_return && !context->isFunctionOrMethod()) context = last_body_;
  const FunctionDecl* function = enclosing_device_function(context);
  return function && !is_marked_for_both(*function) &&
         (is_about_return || ids.getDefaultMapping(id).getSeverity() == diag::Severity::Ignored);
}

Message ErrorLog::classify(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) const {
  Message message{.place = diagnostic.getLocation(),
                  .id = diagnostic.getID(),
                  .is_error = level >= DiagnosticsEngine::Error,
                  .is_shown = true};
  const unsigned id = message.id;
  const bool is_preprocessors = id >= diag::DIAG_START_LEX && id < diag::DIAG_START_PARSE;
  if (!sema_ || message.place.isInvalid() || level == DiagnosticsEngine::Fatal ||
      is_preprocessors) {
    return message;
  }
  const auto& instantiations = sema_->CodeSynthesisContexts;
  if (!instantiations.empty() &&
      instantiations.back().Kind == Sema::CodeSynthesisContext::TemplateInstantiation) {
    message.instance = instantiations.back().Entity->getCanonicalDecl();
  }
  message.has_stand_in = id == stand_in_diagnostic(sema_->Diags);
  message.is_in_function = sema_->CurContext && sema_->CurContext->isFunctionOrMethod();
  if (const FunctionDecl* function = enclosing_device_function(sema_->CurContext)) {
    const bool is_certain = instantiations.empty() && !is_marked_for_both(*function) &&
                            !sema_->SourceMgr.isInSystemHeader(message.place);
    message.is_shown = is_certain || !message.is_error;
  } else {
    message.is_shown = false;
  }
  return message;
}

}  // namespace lanewise::frontend
