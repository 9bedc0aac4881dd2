#include "frontend/host/loose_templates.h"

#include <clang/AST/DeclTemplate.h>

#include "frontend/host/tokens.h"

namespace lanewise::frontend {

using namespace clang;

void TemplateMender::learn_members(const TagDecl& type) {
  for (const Decl* member : type.decls()) {
    const auto* function = dyn_cast<FunctionTemplateDecl>(member);
    if (function && function->getIdentifier()) names_.insert(function->getIdentifier());
  }
}

void TemplateMender::mend(Token& token, bool may_call) {
  const bool follows_arguments =
      std::exchange(follows_arguments_, token.isOneOf(tok::greater, tok::greatergreater));
  const bool is_access =
      token.isOneOf(tok::period, tok::arrow) || (token.is(tok::coloncolon) && follows_arguments);
  if (std::exchange(follows_access_, is_access) && may_call &&
      names_.contains(identifier_of(token)) && starts_call_with_arguments(token)) {
    insert_before(preprocessor_, token, tok::kw_template);
  }
}

// Another class may have a field of that name, as in `p.first < n`.
bool TemplateMender::starts_call_with_arguments(const Token& name) const {
  const SourceManager& sources = preprocessor_.getSourceManager();
  std::optional<Token> token = name;
  const auto advance = [&] {
    token = Lexer::findNextToken(sources.getSpellingLoc(token->getLocation()), sources,
                                 preprocessor_.getLangOpts());
    return token && !token->isOneOf(tok::eof, tok::semi, tok::l_brace);
  };
  if (!advance() || token->isNot(tok::less)) return false;
  for (int angles = 1, parentheses = 0; advance();) {
    if (angles <= 0) return token->is(tok::l_paren);
    parentheses += token->is(tok::l_paren) - token->is(tok::r_paren);
    if (parentheses > 0) continue;
    if (parentheses < 0 || token->isOneOf(tok::ampamp, tok::pipepipe, tok::question)) break;
    angles += token->is(tok::less) - token->is(tok::greater) - 2 * token->is(tok::greatergreater);
  }
  return false;
}

}  // namespace lanewise::frontend
