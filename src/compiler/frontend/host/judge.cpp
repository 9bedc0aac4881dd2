#include "frontend/host/judge.h"

#include "frontend/clang/name_expression.h"
#include "frontend/host/launches.h"
#include "frontend/host/libraries.h"
#include "frontend/host/spaces.h"

namespace lanewise::frontend {
namespace {

using namespace clang;

// Whether code is generated for it even if nothing else uses it.
bool is_root(const FunctionDecl& function, const Tokens& tokens) {
  if (function.isDependentContext() || !may_run_on_device(function)) return false;
  if (is_kernel(function)) return function.isDefined() || function.isUsed();
  return function.isDefined() && tokens.is_users(function.getLocation()) &&
         function.getASTContext().DeclMustBeEmitted(&function);
}

bool is_root(const VarDecl& variable) {
  return variable.isFileVarDecl() && !variable.isTemplated() &&
         (is_marked_for_device(variable) ||
          (variable.getIdentifier() && variable.getName().starts_with(name_variable_prefix)));
}

// Unbalanced brackets in host code make Clang skip what follows.
std::vector<SourceLocation> find_lost_kernels(const Tokens& tokens, const Survey& survey) {
  llvm::DenseSet<SourceLocation> names;
  for (const FunctionDecl* function : survey.functions) {
    if (is_kernel(*function)) names.insert(function->getLocation());
  }
  std::vector<SourceLocation> lost;
  for (const Token& token : tokens.all()) {
    if (!identifier_of(token) || !identifier_of(token)->isStr("global")) continue;
    const Tokens::Span head = tokens.statement_at(token.getLocation());
    const auto is_name = [&](const Token& some) { return names.contains(some.getLocation()); };
    if (has_attribute(head, "global") && head.back().is(tok::l_brace) &&
        llvm::none_of(head, is_name)) {
      lost.push_back(token.getLocation());
    }
  }
  return lost;
}

// As in `KERNEL void f()`, where a misspelt or undefined macro may stand for __global__.
bool is_at_unknown_specifier(const Message& error, const Tokens& tokens) {
  const Tokens::Span head = tokens.statement_at(error.place);
  const auto word = std::ranges::find(head, error.place, &Token::getLocation);
  return !error.is_in_function && head.end() - word > 1 && identifier_of(*word) &&
         word[1].is(tok::kw_void) && !is_host_library_name(identifier_of(*word)->getName());
}

}  // namespace

void judge_errors(std::span<Decl* const> top_level, const Tokens& tokens, ErrorLog& log,
                  DiagnosticsEngine& diagnostics) {
  const Survey survey(top_level, tokens);
  Damage damage(tokens, survey, log);
  for (const FunctionDecl* function : survey.functions) {
    if (!is_root(*function, tokens)) continue;
    if (is_marked_for_both(*function) &&
        !damage.errors_in(function->getSourceRange(), function).empty()) {
      // Perhaps only the host calls it. As an inline function, it gets no code unless it is used.
      const_cast<FunctionDecl*>(function)->setImplicitlyInline();
    } else {
      damage.require(*function, Need::everything);
    }
  }
  for (const VarDecl* variable : survey.variables) {
    if (is_root(*variable)) damage.require(*variable, Need::everything);
  }
  const std::vector<Token> lost_launches = find_lost_launches(tokens, survey, damage);
  damage.show_overloads();

  // Where there is no host code to blame, an error is a mistake in the kernels' source.
  const bool has_host_code = llvm::any_of(
      survey.functions, [](const FunctionDecl* function) { return !may_run_on_device(*function); });
  for (Message& message : log.messages()) {
    if (!message.is_error || !tokens.is_users(message.place)) continue;
    message.is_shown |=
        (!has_host_code && !message.has_stand_in) || is_at_unknown_specifier(message, tokens);
  }

  const auto report = [&](SourceLocation place, const auto& text) {
    return diagnostics.Report(place, diagnostics.getCustomDiagID(DiagnosticsEngine::Error, text));
  };
  const NamedDecl* broken = damage.first_broken();
  if (broken && log.shown_errors().empty()) {
    for (Message& message : log.messages()) message.is_shown = message.is_error;
    report(broken->getLocation(), "a kernel depends on %0, which has errors") << broken;
  }
  if (log.shown_errors().empty()) {
    for (const SourceLocation place : find_lost_kernels(tokens, survey)) {
      report(place, "an earlier error hides this kernel; check that the brackets above it balance");
    }
  }
  for (const Token& token : lost_launches) {
    report(token.getLocation(), "an error in host code hides which instance of %0 this needs")
        << token.getIdentifierInfo();
  }
}

}  // namespace lanewise::frontend
