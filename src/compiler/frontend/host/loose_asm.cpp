#include "frontend/host/loose_asm.h"

#include <llvm/ADT/StringExtras.h>

namespace lanewise::frontend {

using namespace clang;

void AsmMender::mend(Token& token) {
  if (token.is(tok::kw_asm)) {
    part_ = Part::qualifiers;
    depth_ = 0;
    has_escapes_ = follows_operand_ = false;
  }
  if (part_ == Part::outside) return;
  depth_ += token.is(tok::l_paren) - token.is(tok::r_paren);
  const bool follows_operand = std::exchange(follows_operand_, token.is(tok::r_paren));

  if (part_ == Part::qualifiers) {
    if (depth_ > 0) part_ = Part::text;
  } else if (depth_ == 0) {
    // Clang undoes escapes only in a statement that has a list of operands, however empty.
    if (part_ == Part::text && has_escapes_) insert_before(token, tok::colon);
    part_ = Part::outside;
  } else if (token.isOneOf(tok::colon, tok::coloncolon)) {
    part_ = Part::operands;
  } else if (token.is(tok::string_literal) && depth_ == 1) {
    if (part_ == Part::text) escape_registers(token);
    if (part_ == Part::operands && follows_operand) insert_before(token, tok::comma);
  }
}

void AsmMender::escape_registers(Token& text) {
  const std::string written = preprocessor_.getSpelling(text);
  std::string mended;
  bool is_escape = false;
  for (const char letter : written) {
    if (is_escape && (llvm::isAlpha(letter) || letter == '_')) mended += '%';
    mended += letter;
    is_escape = !is_escape && letter == '%';
  }
  if (mended == written) return;
  has_escapes_ = true;
  text.clearFlag(Token::NeedsCleaning);
  preprocessor_.CreateString(mended, text, text.getLocation(), text.getLocation());
}

void AsmMender::insert_before(Token& token, tok::TokenKind kind) {
  const Token original = token;
  token.startToken();
  token.setKind(kind);
  token.setLocation(original.getLocation());
  preprocessor_.EnterToken(original, /*IsReinject=*/true);
}

}  // namespace lanewise::frontend
